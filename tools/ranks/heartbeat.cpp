#include "tools/ranks/heartbeat.h"

#include <mpi.h>
#include <spdlog/spdlog.h>

#include <chrono>

namespace fabricsim::tools {

namespace {

constexpr int kAliveTag = 1;
constexpr int kLastBeatTag = 2;
// Silence is counted in ticks, and not by the clock. So a job that is suspended whole goes on.
constexpr std::chrono::milliseconds kTick{20};
constexpr int kTicksPerBeat = 25;
constexpr int kMostSilentTicks = 500;

bool take_beat(int from, int tag) {
  int has_come = 0;
  MPI_Iprobe(from, tag, MPI_COMM_WORLD, &has_come, MPI_STATUS_IGNORE);
  if (has_come != 0) MPI_Recv(nullptr, 0, MPI_BYTE, from, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return has_come != 0;
}

// It does not wait, since the receiver may be dead.
void send_beat(int to, int tag) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(nullptr, 0, MPI_BYTE, to, tag, MPI_COMM_WORLD, &request);
  MPI_Request_free(&request);
}

}  // namespace

void Heartbeat::beat(int self, int count) const {
  const int next = (self + 1) % count;
  const int previous = (self + count - 1) % count;
  bool has_ended = false;
  bool previous_has_ended = false;
  for (int tick = 0, silence = 0; !has_ended || !previous_has_ended;
       tick = (tick + 1) % kTicksPerBeat) {
    if (!has_ended && (tick == 0 || is_ending_)) {
      has_ended = is_ending_;
      send_beat(next, has_ended ? kLastBeatTag : kAliveTag);
    }
    previous_has_ended = previous_has_ended || take_beat(previous, kLastBeatTag);
    while (take_beat(previous, kAliveTag)) silence = 0;
    if (!previous_has_ended && ++silence > kMostSilentTicks) {
      spdlog::set_level(spdlog::level::err);
      spdlog::error(
          "rank {} has not been heard from for {} s; it or its node has died", previous,
          std::chrono::duration_cast<std::chrono::seconds>(kTick * kMostSilentTicks).count());
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
    std::this_thread::sleep_for(kTick);
  }
}

}  // namespace fabricsim::tools
