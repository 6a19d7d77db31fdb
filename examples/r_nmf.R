# Euclidean multiplicative updates in base R, an example of a solver in another language.
# Usage: Rscript r_nmf.R DATA START_A START_X OUT_A OUT_X OUT_SECONDS OUT_TRACE ITERATIONS BUDGET

read_matrix <- function(path) {
  connection <- file(path, "rb")
  on.exit(close(connection))
  shape <- readBin(connection, "integer", 2, size = 4, endian = "little")
  values <- readBin(connection, "double", prod(shape), size = 4, endian = "little")
  matrix(values, shape[1], shape[2])
}

write_matrix <- function(values, path) {
  connection <- file(path, "wb")
  on.exit(close(connection))
  writeBin(dim(values), connection, size = 4, endian = "little")
  writeBin(as.vector(values), connection, size = 4, endian = "little")
}

floored <- function(values) pmax(values, 1e-12 * max(values), .Machine$double.xmin)

arguments <- commandArgs(trailingOnly = TRUE)
Y <- read_matrix(arguments[1])
A <- read_matrix(arguments[2])
X <- read_matrix(arguments[3])

cpu_seconds <- function() sum(proc.time()[c("user.self", "sys.self")])

# Given a budget in seconds, the loop runs until that is spent, however many iterations it takes.
budget <- as.numeric(arguments[9])
iterations <- if (is.finite(budget)) Inf else as.numeric(arguments[8])

taken <- 0
trace <- character()
while (length(trace) < iterations && taken < budget) {
  started <- cpu_seconds()
  X <- X * crossprod(A, Y) / floored(crossprod(A) %*% X)
  A <- A * tcrossprod(Y, X) / floored(A %*% tcrossprod(X))
  taken <- taken + cpu_seconds() - started
  trace <- c(trace, sprintf("%f %.9g", taken, sum((Y - A %*% X)^2) / 2))
  cat("iteration", length(trace), "\n")
}

write_matrix(A, arguments[4])
write_matrix(X, arguments[5])
writeLines(sprintf("%f", taken), arguments[6])
writeLines(trace, arguments[7])
