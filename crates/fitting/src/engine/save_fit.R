# save_fit(fit, "name") writes what is reported of an nlmixr2 fit, and returns the fit:
#
#   name.fit.json     its estimates, OFV and BIC, and whether it converged
#   name.csv          its predictions and residuals, from which the goodness-of-fit plots are drawn
#   name.rds          the fit itself, for readRDS()
#
# Given the error of a fit that failed, as from try(), it writes that down instead.
save_fit <- local({
  # nlmixr2 gives typical values and residual errors in one table, and variances in another.
  estimates <- function(fit) {
    table <- fit$parFixedDf
    is_fixed <- function(name) isTRUE(fit$iniDf$fix[fit$iniDf$name == name])
    # `tcl` is on the log scale. Transformed back, it is the typical value of `cl`.
    stands_for <- fit$ui$getSplitMuModel$pureMuRef
    typical <- lapply(rownames(table), function(name) {
      value <- table[name, "Back-transformed"]
      interval <- c(table[name, "CI Lower"], table[name, "CI Upper"])
      is_transformed <- value != table[name, "Estimate"]
      shown <- if (!is_transformed) name else if (name %in% names(stands_for)) stands_for[[name]] else
        paste(name, "(back-transformed)")
      list(name = shown, value = value, fixed = is_fixed(name),
           interval = if (length(interval) == 2 && all(is.finite(interval))) interval)
    })
    omega <- if (is.matrix(fit$omega)) fit$omega else matrix(0, 0, 0)
    cells <- which(lower.tri(omega, diag = TRUE) & omega != 0, arr.ind = TRUE)
    random <- lapply(seq_len(nrow(cells)), function(i) {
      etas <- unique(rownames(omega)[rev(cells[i, ])])
      list(name = sprintf(if (length(etas) == 1) "var(%s)" else "cov(%s)", toString(etas)),
           value = omega[cells[i, , drop = FALSE]], fixed = length(etas) == 1 && is_fixed(etas))
    })
    Filter(function(estimate) is.finite(estimate$value), c(typical, random))
  }

  summary_of <- function(fit) {
    # SAEM runs a set number of steps and has no test, so only FOCEi and its kin can converge.
    has_test <- !is.null(fit$convergence)
    ofv <- fit$objf
    list(
      method = fit$est,
      converged = has_test && fit$convergence == 0 && is.finite(ofv),
      message = if (has_test) paste(fit$message, collapse = " ") else
        "this method has no test of convergence: finish with FOCEi from its estimates",
      ofv = ofv, bic = fit$BIC, observations = if (is.data.frame(fit)) sum(!is.na(fit$DV)),
      estimates = estimates(fit), warnings = as.list(fit$runInfo)
    )
  }

  function(fit, name) {
    stopifnot("a name has only letters, digits and underscores" = grepl("^\\w+$", name))
    failed <- inherits(fit, "try-error")
    results <- if (failed) list(converged = FALSE, message = trimws(fit)) else summary_of(fit)
    jsonlite::write_json(results, paste0(name, ".fit.json"), auto_unbox = TRUE, digits = NA,
                         null = "null", na = "null", pretty = TRUE)
    if (!failed) saveRDS(fit, paste0(name, ".rds"))
    if (is.data.frame(fit)) write.csv(fit, paste0(name, ".csv"), row.names = FALSE)
    invisible(fit)
  }
})
