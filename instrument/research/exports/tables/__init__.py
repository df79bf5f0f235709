"""The exported tables. To add a column, add it to the column list of its `ExportTable`."""
