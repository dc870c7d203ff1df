# Times 10,000 subjects (two compartments, 7 oral doses, 169 times) in pk-agent and in rxode2.
# Its argument is the built simulation_speed program. Each time is the best of 5, without compiling.
suppressMessages(library(rxode2))

file <- tempfile(fileext = ".R")
ours <- read.table(text = system2(commandArgs(trailingOnly = TRUE)[1], file, stdout = TRUE))
source(file)
equations <- suppressMessages(rxode2(pk_model))
closed_form <- rxode2({
  cl <- exp(tcl + eta.cl); v <- exp(tv + eta.v); q <- exp(tq); vp <- exp(tvp); ka <- exp(tka + eta.ka)
  cp <- linCmt()
})
events <- data.frame(time = c(0:6 * 24, 0:168), amt = rep(c(100, 0), c(7, 169)), evid = rep(1:0, c(7, 169)))

report <- function(name, seconds, mean) {
  cat(sprintf("%-32s %8.4f s %7.1fx   mean concentration %.3f\n", name, seconds, seconds / min(ours[[1]]), mean))
}
measure <- function(name, model, cores) {
  solve <- function() rxSolve(model, equations$theta, events, omega = equations$omega, nSub = 10000, cores = cores)
  mean <- mean(solve()$cp)
  seconds <- min(replicate(5, system.time(solve())[["elapsed"]]))
  report(sprintf("rxode2 %s, cores: %d", name, cores), seconds, mean)
}

report("pk-agent, cores: 1", min(ours[[1]]), ours[1, 2])
for (cores in unique(c(1L, parallel::detectCores()))) {
  measure("solver", equations$simulationModel, cores)
  measure("linCmt()", closed_form, cores)
}
