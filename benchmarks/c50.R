# C5.0's rules on one table, whose last column is the class.
#   Rscript c50.R TABLE.csv time    prints the seconds of the fastest of three fits
#   Rscript c50.R TABLE.csv folds   prints pooled accuracy and mean terms; column 1 gives the folds
suppressMessages(library(C50))
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1], stringsAsFactors = TRUE, na.strings = "")
fold <- table[[1]]
x <- table[2:(ncol(table) - 1)]
y <- table[[ncol(table)]]

if (arguments[2] == "time") {
  cat(min(replicate(3, system.time(C5.0(x, y, rules = TRUE))[["elapsed"]])))
} else {
  results <- sapply(unique(fold), function(held) {
    model <- C5.0(x[fold != held, , drop = FALSE], y[fold != held], rules = TRUE)
    tests <- grep("^type=", strsplit(model$rules, "\n")[[1]], value = TRUE)
    terms <- length(tests) + sum(nchar(gsub("[^,]", "", tests)))
    c(sum(predict(model, x[fold == held, , drop = FALSE]) == y[fold == held]), terms)
  })
  cat(sum(results[1, ]) / length(y), mean(results[2, ]))
}
