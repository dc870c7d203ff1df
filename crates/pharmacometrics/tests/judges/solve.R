# Has rxode2 solve each NAME.R in a folder for the events in NAME.csv, and writes NAME.json.
suppressMessages(library(rxode2))
setwd(commandArgs(trailingOnly = TRUE)[1])

numbers <- function(values) paste0("[", paste(sprintf("%.17g", values), collapse = ","), "]")

for (file in Sys.glob("*.R")) {
  name <- tools::file_path_sans_ext(file)
  defined <- new.env()
  # With its source kept, as in an interactive session, rxode2 also parses the comments.
  source(file, local = defined, keep.source = TRUE, encoding = "UTF-8")
  stopifnot(identical(ls(defined), "pk_model"))
  model <- rxode2(defined$pk_model)
  typical <- suppressWarnings(zeroRe(model))
  solved <- rxSolve(typical, read.csv(paste0(name, ".csv")), atol = 1e-13, rtol = 1e-11, maxsteps = 1e6)
  values <- model$iniDf
  # rxode2 may reorder a block, so the random effects are put in the order of the parameters.
  etas <- intersect(paste0("eta.", c("cl", "v", "q", "vp", "q2", "vp2", "ka", "lagtime", "fdepot")), rownames(model$omega))
  omega <- if (length(etas)) model$omega[etas, etas] else numeric()
  writeLines(sprintf(
    '{"concentrations": %s, "omega": %s, "error_variances": %s, "fixed": %d}',
    numbers(solved$cp), numbers(omega[upper.tri(omega, diag = TRUE)]),
    numbers(values$est[!is.na(values$err)]^2), sum(values$fix)
  ), paste0(name, ".json"))
}
