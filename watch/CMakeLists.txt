crosstalk_folder(watch USES core record analysis PRECOMPILE <record/writer.hpp>)
