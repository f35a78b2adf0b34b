crosstalk_folder(patterns USES core)
