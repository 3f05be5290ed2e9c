# Usage: Rscript run_package.R FOLDER FAMILY TOL PACKAGE, where PACKAGE is gglasso or grpreg.
arguments <- commandArgs(trailingOnly = TRUE)
family <- arguments[2]
package <- arguments[4]
if (!requireNamespace(package, quietly = TRUE)) quit(status = 3)
setwd(arguments[1])

numbers <- function(name) readBin(name, "double", file.size(name) / 8)
y <- numbers("y")
X <- matrix(numbers("X"), nrow = length(y))
weights <- numbers("weights")
group <- rep(seq_along(weights), numbers("sizes"))

if (package == "gglasso") {
  loss <- c(gaussian = "ls", binomial = "logit")[[family]]
  settings <- list(X, if (loss == "logit") 2 * y - 1 else y, group, loss = loss, pf = weights)
} else {
  settings <- list(X, y, group, family = family, group.multiplier = weights)
}
settings$lambda <- numbers("lams")
if (arguments[3] != "default") {
  settings$eps <- as.numeric(arguments[3])
  if (package == "grpreg") settings$max.iter <- 1e7
}

times <- system.time(fit <- do.call(getExportedValue(package, package), settings))
writeBin(as.vector(coef(fit)), "fits")
writeLines(paste(packageVersion(package), times[["user.self"]] + times[["sys.self"]]), "run")
