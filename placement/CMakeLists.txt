crosstalk_folder(placement USES core patterns)
