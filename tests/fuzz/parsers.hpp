#pragma once

#include <functional>
#include <map>
#include <string>

namespace crosstalk {

using Parser = std::function<void(const std::string& input)>;

/// Every parser that meets a user's text or another program's, by the name of its folder in seeds/.
/// Whatever the input, one returns or throws `InputError`.
const std::map<std::string, Parser>& all_parsers();

/// The bytes of a file in seeds/.
std::string read_seed(const std::string& name);

}  // namespace crosstalk
