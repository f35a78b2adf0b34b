crosstalk_folder(accept USES core topology plan record probing analysis LAYERS . search stages
                 PRECOMPILE <probing/path_finder.hpp> <record/header.hpp>)
