#include "fuzz/parsers.hpp"

#include "core/random.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

std::string damaged(std::string text, Seed seed) {
  constexpr std::array insertions{"-",     "0",    "9999999999999999999999",
                                  "1e400", "nan",  ",",
                                  "\"",    "[",    "]",
                                  "{",     "=",    "\n",
                                  " ",     "\xff", "."};
  for (std::uint64_t edit = 0; edit <= seed.below(3); ++edit) {
    const Seed draw = seed.with(edit);
    const std::size_t at = draw.with("place").below(text.size() + 1);
    const std::size_t length = draw.with("length").below(12);
    switch (draw.below(4)) {
      case 0:
        text.erase(at, length);
        break;
      case 1:
        text.resize(at);
        break;
      case 2:
        text.insert(draw.with("to").below(text.size() + 1), text.substr(at, 8 * length));
        break;
      default:
        text.replace(at, length / 6, insertions.at(draw.with("with").below(insertions.size())));
    }
  }
  return text;
}

TEST(Parsers, AcceptTheirSeedsAndOnlyEverRefuseDamagedOnes) {
  for (const auto& [name, parse] : all_parsers()) {
    for (const auto& file : std::filesystem::directory_iterator(CROSSTALK_SEEDS "/" + name)) {
      const std::string seed = read_seed(name + '/' + file.path().filename().string());
      EXPECT_EQ(refusal([&] { parse(seed); }), "(accepted)") << file.path();
      for (int draw = 0; draw < 150; ++draw) {
        const std::string text = damaged(seed, Seed(1).with(draw));
        EXPECT_NO_THROW(refusal([&] { parse(text); })) << name << ": " << text;
      }
    }
  }
}

}  // namespace
}  // namespace crosstalk
