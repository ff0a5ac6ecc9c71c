#include <gtest/gtest.h>

#include "sim/record/port_history.h"

namespace fabricsim::sim {
namespace {

// Enough ports and readings to pass the history's budget several times.
class LongHistory : public ::testing::Test {
 protected:
  static constexpr std::size_t kPorts = 4096;
  static constexpr int kReadings = 200;

  // Port 0 sends `bytes`, and every other port 1,000.
  void read(Bytes bytes) {
    for (PortCounters& port : counters_) port.tx_bytes += 1000_B;
    counters_[0].tx_bytes += bytes - 1000_B;
    now_ += 10_us;
    EXPECT_TRUE(history_.add(now_, counters_));
    history_.tidy({});
  }

  ShareOut share_out_ = on_this_thread;
  PortHistory history_{kPorts, share_out_};
  std::vector<PortCounters> counters_ = std::vector<PortCounters>(kPorts);
  Time now_;
};

TEST_F(LongHistory, KeepsEveryByteAndDropThoughItIsCoarsened) {
  for (int reading = 0; reading < kReadings; ++reading) {
    counters_[0].drops += reading == 150 ? 3 : 0;
    read(Bytes{reading});
  }
  const PortUse whole = history_.use_of(0, {{}, now_});
  EXPECT_DOUBLE_EQ(whole.bytes, kReadings * (kReadings - 1) / 2.0);
  EXPECT_EQ(whole.drops, 3);
  EXPECT_EQ(history_.use_of(0, {{}, 1500_us}).drops, 0);
  EXPECT_EQ(history_.use_of(0, {1510_us, now_}).drops, 0);
  EXPECT_DOUBLE_EQ(history_.use_of(1, {15_us, 1985_us}).bytes, 197'000);
  // The second reading had 1 byte, and now has the mean of its neighbours, which had more.
  EXPECT_GT(history_.use_of(0, {10_us, 20_us}).bytes, 1);
}

TEST_F(LongHistory, TellsReadingsApartAgainOnceAsked) {
  for (int reading = 0; reading < kReadings; ++reading) read(1000_B);
  history_.keep_finely();
  for (const Bytes bytes : {7_B, 9000_B, 11_B}) read(bytes);
  EXPECT_DOUBLE_EQ(history_.use_of(0, {now_ - 20_us, now_ - 10_us}).bytes, 9000);
}

}  // namespace
}  // namespace fabricsim::sim
