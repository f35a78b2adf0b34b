#include "analysis/stats/recorded_jobs.hpp"

#include "analysis/round_trip.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

class RecordedJobs : public testing::Test {
 protected:
  RecordedJobs() { header.jobs.push_back(header.jobs[0]); }

  static std::vector<std::string> spelt(const std::vector<Dimension>& dimensions) {
    std::vector<std::string> lines;
    lines.reserve(dimensions.size());
    for (const Dimension& each : dimensions)
      lines.push_back(fmt::format("{}: {} {} of {} bytes {} times", static_cast<int>(each.kind),
                                  each.name, each.degree, each.size, each.repeats));
    return lines;
  }
  std::vector<std::string> read_back(int job) {
    return spelt(recorded_dimensions(written_and_read(header).header, job));
  }

  RecordHeader header = smallest_header();
  const Workload grid{.dimensions = {{"pp", Dimension::Kind::chain, 4, 1000, 16},
                                     {"ep", Dimension::Kind::all_to_all, 8, 77, 3},
                                     {"dp", Dimension::Kind::ring, 2, 5 * gibibyte, 2}}};
};

TEST_F(RecordedJobs, DimensionsComeFromTheTableInOrder) {
  header.jobs[0].work = header.jobs[1].work = "training, tp 2 of 1 bytes 1 times";
  record_dimensions(header, 0, {});
  record_dimensions(header, 1, grid);
  EXPECT_THAT(read_back(0), testing::IsEmpty());
  EXPECT_EQ(read_back(1), spelt(grid.dimensions));
}

TEST_F(RecordedJobs, AnOldRecordsDimensionsComeFromItsWork) {
  header.jobs[0].work = "incast, 2 ranks, 8 bytes, compute 0±0 ns";
  header.jobs[1].work =
      "training, 64 ranks, 5368709120 bytes, compute 0±0 ns, pp 4 of 1000 bytes 16 times, ep 8 of "
      "77 bytes 3 times, dp 2 of 5368709120 bytes 2 times, between hosts only";
  EXPECT_THAT(read_back(0), testing::IsEmpty());
  EXPECT_EQ(read_back(1), spelt(grid.dimensions));
  header.jobs[1].work = "training, dp many of 8 bytes 2 times";
  EXPECT_THAT(refusal([&] { read_back(1); }), HasSubstr("damaged"));
}

TEST_F(RecordedJobs, DamagedDimensionsAreRefused) {
  const std::vector<std::pair<DimensionRow, const char*>> damages{
      {{2, "dp", 2, 8, 1}, "belongs to no job"}, {{-1, "dp", 2, 8, 1}, "belongs to no job"},
      {{0, "dp", 0, 8, 1}, "impossible"},        {{0, "dp", 2, -8, 1}, "impossible"},
      {{0, "dp", 2, 8, -1}, "impossible"},       {{0, "zz", 2, 8, 1}, "zz"}};
  for (const auto& [row, complaint] : damages) {
    header.dimensions = {row};
    EXPECT_THAT(refusal([&] { read_back(0); }), HasSubstr(complaint));
  }
}

TEST_F(RecordedJobs, OnlyAnOldRecordsProtocolComesFromItsTransport) {
  header.jobs = {{.ranks = "0", .transport = "tcp", .protocol = "rdma"}};
  for (const char* transport : {"verbs", "tcp", "shm", "mpi", "ucx", "nccl"})
    header.jobs.push_back({.ranks = "0", .transport = transport});
  const Measurements run = written_and_read(header);
  std::vector<std::string> protocols;
  protocols.reserve(run.header.jobs.size());
  for (const JobRow& job : run.header.jobs) protocols.push_back(job.protocol.value());
  EXPECT_THAT(protocols,
              ElementsAre("rdma", "rdma", "tcp", "memory", "library", "library", "library"));
}

}  // namespace

}  // namespace crosstalk
