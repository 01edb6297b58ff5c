// Tooltips and keys for the charts.
