# Usage: Rscript run_package.R FOLDER. The package, named in its settings, is glmnet, gglasso or grpreg.
setwd(commandArgs(trailingOnly = TRUE)[1])
settings <- as.list(read.dcf("settings")[1, ])
package <- settings$package
family <- settings$family
if (!requireNamespace(package, quietly = TRUE)) quit(status = 3)

numbers <- function(name) if (file.exists(name)) readBin(name, "double", file.size(name) / 8)
n <- as.integer(settings$n)
y <- drop(matrix(numbers("y"), nrow = n))
X <- matrix(numbers("X"), nrow = n)
weights <- numbers("weights")
group <- rep(seq_along(weights), numbers("sizes"))
tol <- if (!is.null(settings$tol)) as.numeric(settings$tol)

tweedie <- function(q) {
  unit_deviance <- function(y, mu) 2 * (y^(2 - q) / ((1 - q) * (2 - q)) - y * mu^(1 - q) / (1 - q) + mu^(2 - q) / (2 - q))
  quasi(link = "log", variance = list(
    name = "tweedie", varfun = function(mu) mu^q, validmu = function(mu) all(mu > 0),
    dev.resids = function(y, mu, wt) wt * unit_deviance(y, mu),
    initialize = expression(n <- rep.int(1, nobs), mustart <- y + 0.1)
  ))
}

# glmnet's family objects minimise half the deviance, which is our loss up to a constant.
glmnet_arguments <- function() {
  theta <- as.numeric(settings$theta)
  kind <- if (length(theta)) MASS::negative.binomial(theta) else switch(family,
    gaussian = if (is.matrix(y)) "mgaussian" else "gaussian",
    probit = binomial("probit"),
    tweedie = tweedie(as.numeric(settings$power)),
    "gamma-log" = Gamma("log"),
    family
  )
  if (family == "binomial") y <- cbind(1 - y, y)
  if (family == "cox") {
    y <- do.call(survival::Surv, unname(as.data.frame(y)))
    if (file.exists("strata")) y <- glmnet::stratifySurv(y, numbers("strata"))
  }
  # It rescales penalty.factor to a mean of 1, so lambda takes that mean.
  arguments <- list(X, y, family = kind, lambda = numbers("lams") * mean(weights), penalty.factor = weights,
                    standardize = FALSE, type.multinomial = "grouped")
  if (!is.character(kind)) arguments$type.multinomial <- NULL
  arguments$cox.ties <- settings$ties
  arguments$weights <- numbers("sample_weight")
  arguments$offset <- numbers("offset")
  arguments$lower.limits <- numbers("lower")
  arguments$upper.limits <- numbers("upper")
  if (!is.null(tol)) arguments$control <- list(thresh = tol, maxit = 1e8, epsnr = tol, mxitnr = 1000)
  arguments
}

arguments <- switch(package,
  glmnet = glmnet_arguments(),
  gglasso = list(X, if (family == "binomial") 2 * y - 1 else y, group, lambda = numbers("lams"), pf = weights,
                 loss = c(gaussian = "ls", binomial = "logit")[[family]]),
  grpreg = list(X, y, group, family = family, lambda = numbers("lams"), group.multiplier = weights)
)
if (package != "glmnet") arguments$eps <- tol
if (package == "grpreg" && !is.null(tol)) arguments$max.iter <- 1e7

times <- system.time(fit <- do.call(getExportedValue(package, package), arguments))
fits <- coef(fit)
if (family == "cox") fits <- rbind(0, fits)
# With several responses there is a matrix for each, and the response must vary fastest.
if (is.list(fits)) fits <- t(sapply(fits, as.vector))
writeBin(as.vector(fits), "fits")
writeLines(paste(packageVersion(package), times[["user.self"]] + times[["sys.self"]]), "run")
