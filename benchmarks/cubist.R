# Cubist on one table, whose last column is a number. It takes the arguments that c50.R does.
#   Rscript cubist.R TABLE.csv time    prints the seconds of the fastest of three fits
#   Rscript cubist.R TABLE.csv folds   prints the mean R² and the mean conditions and coefficients
suppressMessages(library(Cubist))
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1], stringsAsFactors = TRUE, na.strings = "")
fold <- table[[1]]
x <- table[2:(ncol(table) - 1)]
y <- table[[ncol(table)]]
if (arguments[2] == "time") {
  cat(min(replicate(3, system.time(cubist(x, y))[["elapsed"]])))
} else {
  results <- sapply(unique(fold), function(held) {
    model <- cubist(x[fold != held, , drop = FALSE], y[fold != held])
    lines <- strsplit(model$model, "\n")[[1]]
    size <- sum(lengths(regmatches(lines, gregexpr("att=", lines)))[grepl("^(type|coeff)=", lines)])
    actual <- y[fold == held]
    errors <- actual - predict(model, x[fold == held, , drop = FALSE])
    c(1 - sum(errors^2) / sum((actual - mean(actual))^2), size)
  })
  cat(rowMeans(results))
}
