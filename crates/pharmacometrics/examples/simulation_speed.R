# Times 10,000 subjects (two compartments, 7 oral doses, 169 times) in pk-agent and in rxode2.
# Its argument is the built simulation_speed program. Each time is the best of 5 on one core,
# without compiling.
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
  times <- seconds / min(ours[[1]])
  cat(sprintf("%-28s %7.3f s %5.0fx   mean concentration %.3f\n", name, seconds, times, mean))
}
measure <- function(name, model) {
  solve <- function() {
    rxSolve(model, equations$theta, events, omega = equations$omega, nSub = 10000, cores = 1,
            nDisplayProgress = 1e9)
  }
  mean <- mean(solve()$cp)
  # CPU time, so that a busy machine does not count against rxode2.
  seconds <- min(replicate(5, sum(system.time(solve())[c("user.self", "sys.self")])))
  report(name, seconds, mean)
}

report("pk-agent", min(ours[[1]]), ours[1, 2])
measure("rxode2, solver", equations$simulationModel)
measure("rxode2, closed form", closed_form)
