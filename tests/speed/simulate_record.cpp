// simulate_record FILE RANKS ITERATIONS COUNTERS - writes the record of a made-up run. It prints
// the seconds until its last phase was saved.
#include <chrono>
#include <iostream>
#include <string>

#include "support/simulated_run.hpp"

int main(int count, char** words) try {
  if (count != 5) throw std::invalid_argument("give FILE RANKS ITERATIONS COUNTERS");
  const auto began = std::chrono::steady_clock::now();
  crosstalk::SimulatedRun{std::stoi(words[2]), std::stoi(words[3]), std::stoi(words[4])}.write(
      words[1], [&] {
        std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count()
                  << '\n';
      });
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 2;
}
