#include "core/random.hpp"
#include "record/reader.hpp"
#include "record/writer.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

std::string contents_of(const std::filesystem::path& path) {
  const RecordReader record(path);
  std::string text = fmt::format("{} {}", record.complete(), record.run_id());
  for (const AboutRow& row : record.header().about) text += row.key + '=' + row.value;
  record.scan<IterationRow>([&](const IterationRow& row) { text += std::to_string(row.end_ns); });
  return text;
}

TEST(DamagedRecord, IsReadRightOrRefused) {
  const ScratchFolder folder;
  RecordHeader header{.planned_phases = 1};
  std::vector<IterationRow> rows;
  for (int row = 0; row < 3000; ++row) {
    header.about.push_back(
        {fmt::format("key {}", row), fmt::format("{}", Seed().with(row).bits())});
    rows.push_back({.end_ns = static_cast<std::int64_t>(Seed(1).with(row).below(1 << 30))});
  }
  RecordWriter writer(folder / "run.h5", header, Existing::keep);
  writer.append(rows);
  writer.commit_phase();
  writer.finish();
  const std::string right = contents_of(folder / "run.h5");
  std::ifstream file(folder / "run.h5", std::ios::binary);
  const std::string whole(std::istreambuf_iterator<char>(file), {});

  int refused = 0;
  for (int attempt = 0; attempt < 60; ++attempt) {
    std::string bytes = whole;
    const std::size_t place = Seed(2).with(attempt).below(bytes.size() - 512);
    if (attempt % 2 == 0)
      bytes.replace(place / 512 * 512, 512, 512, '\0');
    else
      bytes[place] = static_cast<char>(bytes[place] ^ (1 << attempt / 2 % 8));
    ASSERT_TRUE(write_system_file(folder / "damaged.h5", bytes));
    try {
      EXPECT_TRUE(contents_of(folder / "damaged.h5") == right) << "at byte " << place;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), HasSubstr("is damaged"));
      ++refused;
    }
  }
  EXPECT_GT(refused, 20);
}

}  // namespace
}  // namespace crosstalk
