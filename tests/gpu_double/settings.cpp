#include "settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <tuple>

namespace gpu_double {
namespace {

std::vector<std::string> list_in(const char* name, const char* usual = "") {
  const char* const given = std::getenv(name);
  std::istringstream text(given != nullptr ? given : usual);
  std::vector<std::string> items;
  for (std::string item; std::getline(text, item, ',');) items.push_back(item);
  return items;
}

std::string own_rank() {
  return std::to_string(setting("OMPI_COMM_WORLD_RANK", setting("PMIX_RANK", setting("PMI_RANK"))));
}

void say(const std::string& line) {
  std::ignore = std::fprintf(stderr, "gpu double: rank %s: %s\n", own_rank().c_str(), line.c_str());
}

[[noreturn]] void sleep_for_ever() {
  while (true) ::pause();
}

}  // namespace

long setting(const char* name, long usual) {
  const char* const given = std::getenv(name);
  return given != nullptr ? std::stol(given) : usual;
}

bool has_fault(std::string_view name) {
  static const auto& faults = *new std::vector(list_in("FAKE_FAULT"));
  return std::ranges::any_of(faults, [&](const std::string& fault) {
    return fault == name || fault == std::string(name) + '@' + own_rank();
  });
}

const std::vector<std::string>& visible_gpus() {
  static const std::vector<std::string> visible = [] {
    auto all = list_in("FAKE_GPU_PCI",
                       "0000:1B:00.0,0000:43:00.0,0000:52:00.0,0000:61:00.0,"
                       "0000:9D:00.0,0000:C3:00.0,0000:D1:00.0,0000:DF:00.0");
    all.resize(std::min(setting("FAKE_GPUS", std::ssize(all)), std::ssize(all)));
    if (std::getenv("CUDA_VISIBLE_DEVICES") == nullptr) return all;
    std::vector<std::string> chosen;
    for (const std::string& index : list_in("CUDA_VISIBLE_DEVICES")) {
      std::size_t number = 0;
      // CUDA ignores an index that is not valid, and all after it.
      if (!(std::istringstream(index) >> number) || number >= all.size()) break;
      chosen.push_back(all[number]);
    }
    return chosen;
  }();
  return visible;
}

void misuse(std::string_view what) {
  say("misuse: " + std::string(what));
  std::abort();
}

void hang() {
  std::ignore = std::atexit(sleep_for_ever);
  sleep_for_ever();
}

void trace(const std::string& line) {
  if (setting("FAKE_TRACE") != 0) say(line);
}

}  // namespace gpu_double
