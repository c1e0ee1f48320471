# Serve a log density to `fluidlim COMMAND --exec 'Rscript model.R'`.
#
# Save this as fluidlim.R beside model.R, and source it there before anything prints:
#
#     source("fluidlim.R")
#     fluidlim_serve(function(x) -sum(x^2) / 2, c("a", "b"))
#
# Sourcing it sends all later output to standard error, so print() is safe.

sink(stderr())

# Answers requests until fluidlim is done.
#
# logp(x) takes a named vector, and returns -Inf where the density is zero.
# gradient(x) returns a vector like x. If vectorized, x is a matrix with a row
# for each of many points, and so are the results.
fluidlim_serve <- function(logp, names, gradient = NULL, vectorized = FALSE) {
  if (any(grepl("[\t\n]", names))) stop("a name cannot hold a tab or a line break")
  requests <- file("stdin", "rb")
  replies <- file("/dev/stdout", "wb", raw = TRUE)
  on.exit({
    close(requests)
    close(replies)
  })
  send <- function(...) {
    writeBin(c(...), replies)
    flush(replies)
  }
  bytes <- function(numbers) writeBin(as.double(numbers), raw(), endian = "little")

  # Returns `size` numbers for each column of x.
  evaluate <- function(what, f, x, size) {
    if (!vectorized) return(vapply(seq_len(ncol(x)), function(k) f(x[, k]), numeric(size)))
    results <- as.matrix(f(t(x)))
    if (!is.numeric(results) || any(dim(results) != c(ncol(x), size))) {
      stop(sprintf("%s must give %d by %d numbers, not %d by %d", what, ncol(x), size, nrow(results), ncol(results)))
    }
    t(results)
  }

  offer <- if (is.null(gradient)) "values" else "gradients"
  send(charToRaw(paste0(paste(c("fluidlim-1", offer, names), collapse = "\t"), "\n")))
  while (length(header <- readBin(requests, "integer", 2, endian = "little")) == 2) {
    x <- matrix(readBin(requests, "double", header[1] * length(names), endian = "little"), length(names), dimnames = list(names, NULL))
    values <- evaluate("logp", logp, x, 1)
    slopes <- matrix(0, nrow(x), ncol(x) * header[2])
    if (header[2] == 1 && any(inside <- c(is.finite(values)))) {
      slopes[, inside] <- evaluate("gradient", gradient, x[, inside, drop = FALSE], nrow(x))
    }
    send(charToRaw("logp"), bytes(values), bytes(slopes), charToRaw("done"))
  }
}
