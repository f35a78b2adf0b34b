crosstalk_folder(lab USES core placement)
