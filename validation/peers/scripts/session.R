# What the docs' R lines take for granted: data X and y, a graph A, and a fit on the duplicated columns.
set.seed(1)
X <- matrix(rnorm(80 * 10), 80, dimnames = list(NULL, paste0("g", 1:10)))
y <- rbinom(80, 1, plogis(X[, 1] - X[, 2]))
A <- matrix(abs(outer(1:10, 1:10, "-")) == 1, 10, dimnames = list(colnames(X), colnames(X))) + 0
copies <- which(A + diag(10) > 0, arr.ind = TRUE)
fit <- gglasso::gglasso(X[, copies[, 1]], 2 * y - 1, copies[, 2], loss = "logit", nlambda = 10,
                        lambda.factor = 0.1, eps = 1e-16)
