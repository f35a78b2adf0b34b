crosstalk_folder(probing USES core topology placement plan record)
