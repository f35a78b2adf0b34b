#include "watch/job_table.hpp"

#include <gmock/gmock.h>

#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

std::string jobs_in(const std::string& text) {
  std::vector<std::string> jobs;
  for (const ListedJob& job : parse_job_table(text, "jobs"))
    jobs.push_back(job.name + ':' + join(job.hosts, "+"));
  return join(jobs, " ");
}

TEST(JobTable, SqueuesUsualOutputGivesTheRunningJobsWithOrWithoutItsHeader) {
  const std::string rows =
      "  12 gpu  big run  ann  R 1:02:03 3 g[1,3-4]\n"
      "  13 gpu  wait     bob PD    0:00 2 (ReqNodeNotAvail, UnavailableNodes:g9)\n"
      "  14 gpu  done     bob CG    0:09 1 g7\n"
      "15_2 gpu  eval     bob  R    0:30 1 g5\n";
  for (const std::string header :
       {"", "JOBID PARTITION NAME USER ST TIME NODES NODELIST(REASON)\n",
        "Thu Dec 31 10:00:00 2026\nJOBID PARTITION NAME USER STATE TIME NODES NODELIST(REASON)\n"})
    EXPECT_EQ(jobs_in(header + rows), "12/big run:g1+g3+g4 15_2/eval:g5") << header;
}

TEST(JobTable, OtherLayoutsGiveTheSameJobs) {
  for (const char* text :
       {"7 g[1,3]\n8\n", "JOBID NODELIST\n7 g1,g3\n8\n", "JOBID|NODELIST\n7|g[1,3]\n8|\n",
        "job,hosts\n7,g[1,3]\n", "Hosts;Job\n\"g1,g3\";7\n", "job\thost\n7\tg1\n7\tg3\n"})
    EXPECT_EQ(jobs_in(text), "7:g1+g3") << text;
  EXPECT_EQ(jobs_in(""), "");
}

TEST(JobTable, WhatIsNotUnderstoodIsRefused) {
  for (const char* text :
       {"a,g1\n", "JOBID NODES\n7 4\n", "a g[1-\n", "squeue: error: no controller\n",
        "JOBID USER NODELIST\n7 a b c\n", "JOBID USER NODELIST(REASON)\n7 g1\n",
        "hosts,job\ng[1,3],7\n", "7 gpu a ann RUNNING 1:02 1-00:00:00 1 g1\n"})
    EXPECT_THROW(jobs_in(text), InputError) << text;
}

}  // namespace
}  // namespace crosstalk
