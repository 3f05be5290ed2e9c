# Usage: Rscript run_coxph.R FOLDER. An unpenalised Cox fit, in the files of run_package.R.
setwd(commandArgs(trailingOnly = TRUE)[1])
settings <- as.list(read.dcf("settings")[1, ])
if (!requireNamespace("survival", quietly = TRUE)) quit(status = 3)
library(survival)

n <- as.integer(settings$n)
numbers <- function(name, default) if (file.exists(name)) readBin(name, "double", file.size(name) / 8) else rep(default, n)
X <- matrix(numbers("X"), nrow = n)
y <- do.call(Surv, unname(as.data.frame(matrix(numbers("y"), nrow = n))))
stratum <- numbers("strata", 0)
shift <- numbers("offset", 0)

fit <- coxph(y ~ X + strata(stratum) + offset(shift), weights = numbers("sample_weight", 1), ties = settings$ties,
             control = coxph.control(eps = as.numeric(settings$tol), toler.chol = 1e-15, iter.max = 100))
writeBin(c(0, unname(coef(fit))), "fits")
writeLines(paste(packageVersion("survival"), 0), "run")
