picket_library(reports . horizon PkgConfig::sqlite)
picket_embed(reports report_style report.css)
