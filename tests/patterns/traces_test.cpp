#include "patterns/traces/call_trace.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

CallTrace read_text(const std::string& text) {
  const ScratchFolder folder;
  folder.write("trace", text);
  return read_trace((folder.path() / "trace").string());
}

std::string kernel(std::string_view name, int start, int length, std::string_view args = "") {
  return fmt::format(
      R"({{"ph": "X", "cat": "kernel", "name": "{}", "ts": {}, "dur": {}, "args": {{{}}}}})", name,
      start, length, args);
}

std::string nccl_kernel(std::string_view call, int start, int length,
                        std::string_view ranks = "[3, 11, 19, ..., 59]") {
  return kernel(
      "ncclDevKernel", start, length,
      fmt::format(
          R"("Collective name": "{}", "In msg nelems": 10, "Out msg nelems": 80, "Group size": 8, "dtype": "BFloat16", "Process Group Ranks": "{}")",
          call, ranks));
}

std::string profile(const std::string& events) {
  return R"({"distributedInfo": {"rank": 3, "world_size": 64}, "traceEvents": [)" + events + "]}";
}

TEST(Kineto, ACallIsAwaitedWhereTheGpuIdledAndThenWentOn) {
  const CallTrace trace = read_text(
      profile(kernel("gemm", 0, 1000) + ',' + nccl_kernel("_allgather_base", 200, 300) + ',' +
              nccl_kernel("allreduce", 900, 600) + ',' + kernel("gemm", 1510, 490) + ',' +
              nccl_kernel("_reduce_scatter_base", 2000, 100) + ',' + kernel("late", 5000, 1000)));
  const auto times = [&](int call) {
    return std::pair(trace.calls[call].issued_ns, trace.calls[call].needed_ns);
  };
  EXPECT_EQ(trace.compute_ns, 5'500'000);
  EXPECT_EQ(times(0), std::pair(200'000L, 5'500'000L)) << "hidden behind compute";
  EXPECT_EQ(times(1), std::pair(900'000L, 1'000'000L));
  EXPECT_EQ(times(2), std::pair(1'500'000L, 5'500'000L)) << "the GPU was waiting for the CPU";
  EXPECT_EQ(std::tuple(trace.ranks, trace.calls[0].kind, trace.calls[0].bytes, trace.calls[0].ranks,
                       trace.calls[0].stride),
            std::tuple(64, CallKind::allgather, 160, 8, 8));
  EXPECT_EQ(std::pair(trace.calls[2].kind, trace.calls[2].bytes),
            std::pair(CallKind::reduce_scatter, Bytes{20}));
}

TEST(Kineto, ALongCallIsAwaitedThoughTheCpuTakesAWhileToGoOn) {
  EXPECT_EQ(read_text(profile(kernel("gemm", 0, 1000) + ',' + nccl_kernel("allreduce", 1000, 9000) +
                              ',' + kernel("gemm", 10500, 500)))
                .compute_ns,
            2'000'000);
}

TEST(Traces, WhatCannotBeReplayedIsRefusedWithItsFileAndPlace) {
  const std::string headings = "comm_type,comm_group,comm_group_size,msg_size\n";
  const std::string good = profile(nccl_kernel("allreduce", 0, 1));
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {profile(kernel("ncclKernel_SendRecv", 0, 5)), "record_shapes=True"},
           {profile(kernel("gemm", 0, 5)), "ProfilerActivity.CUDA"},
           {profile(nccl_kernel("allreduce", 0, 1, "[0, 1, 5]")), "event 1, before byte"},
           {profile(nccl_kernel("allreduce", 0, 1, "[]")), "does not list its group's ranks"},
           {profile(nccl_kernel("allreduce", 0, 1, "[0, 3, ...]")), "do not divide the job's 64"},
           {profile(nccl_kernel("scatter", 0, 1)), "'scatter' is no call"},
           {good.substr(0, 90), "byte 91: "},
           {"{\"a\":" + std::string(100, '['), "nested over 64"},
           {R"({"nodes": []})", "chakra_converter"},
           {headings + "CommType.all_reduce,CommGroup.tp_group,8,lots\n", "line 2: "},
           {headings + "CommType.all_reduce,CommGroup.odd_group,8,8\n", "'odd_group' is no group"},
           {headings + "all_reduce,tp_group,8,8\n[rank8 ~ rank15]\n", "line 3: a second table"},
           {"", "it is not PyTorch's JSON"},
           {std::string("\x1f\x8b\x08\0\0\0\0\0\0\x03\x4b", 11), "cut short"}})
    EXPECT_THAT(refusal([&, &bytes = text] { read_text(bytes); }),
                AllOf(HasSubstr("/trace: "), HasSubstr(cause)));
}

TEST(Traces, AnOversizedOneIsRefusedUnread) {
  const ScratchFolder folder;
  folder.write("trace", "{");
  std::filesystem::resize_file(folder.path() / "trace", 5 * gibibyte);
  EXPECT_THAT(refusal([&] { read_trace((folder.path() / "trace").string()); }),
              HasSubstr("over 4 GiB"));
}

TEST(Aicb, GroupsFollowMegatronsOrderAndTimedComputeCounts) {
  const CallTrace trace = read_text(
      "[rank0 ~ rank31]\ncomm_type;comm_group;comm_group_size;msg_size\n"
      "CommType.reduce_scatter;CommGroup.dp_group;4;4096\nCommType.computation;None;None;7000\n"
      "CommType.computation;None;None;\"((8, 8), (8, "
      "8))\"\nCommType.all_reduce;CommGroup.tp_group;4;64\n"
      "CommType.isend;CommGroup.pp_group;2;32\nCommType.irecv;CommGroup.pp_group;2;32\n");
  std::vector<std::tuple<int, int, std::int64_t>> calls;
  calls.reserve(trace.calls.size());
  for (const TracedCall& call : trace.calls)
    calls.emplace_back(call.ranks, call.stride, call.issued_ns);
  EXPECT_THAT(calls,
              ElementsAre(std::tuple(4, 4, 0), std::tuple(4, 1, 7000), std::tuple(2, 16, 7000)));
  EXPECT_EQ(trace.left_out.size(), 2);
  EXPECT_EQ(trace_text(trace_from_text(trace_text(trace))), trace_text(trace));
}

}  // namespace
}  // namespace crosstalk
