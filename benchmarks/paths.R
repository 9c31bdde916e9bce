# Times one R fit for paths.py, which passes: folder, rows, model, l1_ratio.
arguments <- commandArgs(TRUE)
read <- function(name) {
  path <- file.path(arguments[1], name)
  readBin(path, "double", file.size(path) / 8)
}
x <- matrix(read("X"), as.integer(arguments[2]), byrow = TRUE)
y <- read("y")
folds <- read("folds")

if (arguments[3] == "tree") {
  data <- data.frame(y, x)
  control <- rpart::rpart.control(
    cp = 0, minbucket = 5, minsplit = 10, xval = folds, maxcompete = 0, maxsurrogate = 0
  )
  work <- function() rpart::rpart(y ~ ., data, control = control)
} else {
  suppressMessages(library(glmnet))
  work <- function() {
    cv.glmnet(x, y, family = arguments[3], alpha = as.numeric(arguments[4]), foldid = folds)
  }
}

times <- c()
while (length(times) < 15 && sum(times) < 3) {
  start <- Sys.time()
  work()
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(min(times))
