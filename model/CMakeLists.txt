crosstalk_folder(model USES core topology placement)
