{% autoescape off %}# Makes one data frame for each table, with base R alone: source("load.R", chdir = TRUE)
# Each column's meaning is its "label" attribute.

read_bisociate <- function(path, ...) {
  columns <- rbind(...)
  # Everything is read as text first, so that a typed "NA" or "007" stays what it is.
  data <- read.csv(path, colClasses = "character", na.strings = character(), encoding = "UTF-8")
  stopifnot(identical(names(data), rownames(columns)))
  for (name in names(data)) {
    text <- data[[name]]
    text[text == ""] <- NA
    data[[name]] <- switch(columns[name, 1],
      # The apostrophe only keeps spreadsheets from running the text as a formula.
      character = sub("^'(?='*[-=+@\t\r\n])", "", text, perl = TRUE),
      logical = as.logical(text),
      numeric = as.numeric(text),
      time = as.POSIXct(text, format = "%Y-%m-%dT%H:%M:%OS", tz = "UTC")
    )
    attr(data[[name]], "label") <- columns[[name, 2]]
  }
  data
}
{% for table, columns in r_tables %}
# {{ table.description }}
{{ table.name }} <- read_bisociate(
  "{{ table.data_file }}"{% for name, class, label in columns %},
  {{ name }} = c("{{ class }}", {{ label }}){% endfor %}
)
{% endfor %}{% endautoescape %}
