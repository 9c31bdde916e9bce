# Writes the simulated data, and converged cv.glmnet results on them. Run it in this folder:
#   Rscript make.R
library(glmnet)
glmnet.control(fdev = 0, devmax = 1) # keep the whole grid
set.seed(1)

simulate <- function(name, n, p) {
  z <- 0.7 * matrix(rnorm(n * p), n) + 0.7 * rnorm(n)
  x <- round(sweep(z, 2, rep_len(c(1, 10, 3), p), "*") + 5, 1)
  signal <- drop(z[, 1:4] %*% c(2, -1.5, 1, 0.5))
  draw <- function(scores) max.col(scores - log(-log(runif(length(scores))))) - 1
  data <- data.frame(
    fold = sample(rep_len(1:7, n)),
    weight = round(runif(n, 0.2, 3), 1),
    gaussian = round(20 + 3 * signal + rnorm(n, sd = 4), 2),
    binomial = draw(cbind(0, signal)),
    multinomial = draw(cbind(0, signal, 2 * z[, 5])),
    x = x
  )
  write.csv(data, paste0(name, ".csv"), row.names = FALSE)
  data
}
datasets <- list(tall = simulate("tall", 150, 10), wide = simulate("wide", 45, 120))

cases <- read.table(header = TRUE, text = "
  data family      alpha weighted standardize measure
  tall gaussian    1     FALSE    TRUE        default
  tall gaussian    0     FALSE    TRUE        default
  tall gaussian    0.5   FALSE    TRUE        default
  tall gaussian    1     TRUE     TRUE        mae
  tall gaussian    0.5   TRUE     FALSE       default
  wide gaussian    1     FALSE    TRUE        default
  wide gaussian    0     TRUE     TRUE        default
  wide gaussian    0.5   TRUE     TRUE        default
  tall binomial    1     FALSE    TRUE        default
  tall binomial    0     FALSE    TRUE        default
  tall binomial    0.5   TRUE     FALSE       default
  tall binomial    1     FALSE    TRUE        auc
  tall binomial    1     TRUE     TRUE        class
  wide binomial    1     FALSE    TRUE        default
  wide binomial    0     TRUE     TRUE        default
  tall multinomial 1     FALSE    TRUE        default
  tall multinomial 0     FALSE    TRUE        default
  tall multinomial 0.5   TRUE     TRUE        default
  wide multinomial 1     FALSE    TRUE        default
")

curves <- coefs <- list()
for (i in seq_len(nrow(cases))) {
  case <- cases[i, ]
  data <- datasets[[case$data]]
  arguments <- list(
    x = as.matrix(data[, -(1:5)]), y = data[[case$family]], family = case$family,
    weights = if (case$weighted) data$weight else rep(1, nrow(data)),
    alpha = case$alpha, standardize = case$standardize, control = list(thresh = 1e-20, maxit = 1e8)
  )
  # Without a given grid, cv.glmnet fits each fold on a grid of its own and interpolates.
  grid <- do.call(glmnet, c(arguments, nlambda = 30))$lambda
  fit <- do.call(cv.glmnet, c(arguments, list(lambda = grid, foldid = data$fold, type.measure = case$measure)))
  cases[i, c("best", "chosen")] <- fit$index[, 1] - 1
  curves[[i]] <- signif(data.frame(case = i - 1, lambda = grid, cvm = fit$cvm, cvsd = fit$cvsd, df = fit$glmnet.fit$df), 9)
  chosen <- coef(fit, s = "lambda.1se")
  chosen <- unlist(lapply(if (is.list(chosen)) chosen else list(chosen), as.numeric))
  coefs[[i]] <- data.frame(case = i - 1, position = which(chosen != 0) - 1, value = signif(chosen[chosen != 0], 7))
}
write.csv(cases, "cases.csv", row.names = FALSE)
write.csv(do.call(rbind, curves), "curves.csv", row.names = FALSE)
write.csv(do.call(rbind, coefs), "coefs.csv", row.names = FALSE)
