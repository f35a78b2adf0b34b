// simulate_record FILE RANKS ITERATIONS COUNTERS - writes the record of a made-up run.
#include <iostream>
#include <string>

#include "support/simulated_run.hpp"

int main(int count, char** words) try {
  if (count != 5) throw std::invalid_argument("give FILE RANKS ITERATIONS COUNTERS");
  crosstalk::SimulatedRun{std::stoi(words[2]), std::stoi(words[3]), std::stoi(words[4])}.write(
      words[1]);
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 2;
}
