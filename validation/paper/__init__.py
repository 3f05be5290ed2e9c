"""The simulations and the breast cancer study of Zhou, Zhou and Zhang (2019), with every fit certified."""
