#include <gmock/gmock.h>

#include "sim/base/random.h"
#include "sim/model/link/transmitter.h"
#include "sim/model/nic/lossless.h"
#include "sim/model/switch/shared_buffer.h"
#include "sim/record/series_recorder.h"

namespace fabricsim::sim {
namespace {

using ::testing::ElementsAre;

TEST(TransmitTime, IsRoundedUpOnceAndNotPerByte) {
  EXPECT_EQ(transmit_time(4178_B, 400_Gbps), 83'560_ps);
  EXPECT_EQ(transmit_time(1_B, 3200_Gbps), 3_ps);
  EXPECT_EQ(transmit_time(1000_B, 3200_Gbps), 2500_ps);
  EXPECT_EQ(transmit_time(Bytes{50'000'000'000}, 400_Gbps), 1000_ms);
}

TEST(ByteClock, EqualsTransmitTimeAtAnyRate) {
  RandomStream random{1, Purpose::jitter, {}};
  for (int i = 0; i < 100'000; ++i) {
    const auto odd_rate =
        static_cast<std::int64_t>(1'000'000 + (random.below(100'000'000'000'000) >> (i % 24)));
    const Rate rate = i % 2 == 0 ? Rate{odd_rate} : 1_Gbps * (1 + (i % 3200));
    const Bytes frame{static_cast<std::int64_t>(random.below(65'536))};
    ASSERT_EQ(ByteClock{rate}.time_for(frame), transmit_time(frame, rate));
  }
}

// What a switch does with an arrival.
bool admit(SharedBuffer& buffer, IngressAccount& account, Bytes size) {
  if (!buffer.fits_without_pause(account, size)) return buffer.charge_and_pause(account, size);
  buffer.charge(account, size);
  return true;
}

TEST(SharedBuffer, StaticThresholdsPauseAboveXoffAndResumeBelowXon) {
  PfcConfig pfc;
  pfc.xoff = 200_B;
  pfc.xon = 100_B;
  SharedBuffer buffer{1_MiB, pfc};
  IngressAccount account;
  account.headroom_limit = 50_B;
  ASSERT_TRUE(admit(buffer, account, 200_B));
  EXPECT_FALSE(account.pausing);
  ASSERT_TRUE(admit(buffer, account, 1_B));
  EXPECT_TRUE(account.pausing);
  EXPECT_TRUE(admit(buffer, account, 50_B));
  EXPECT_FALSE(admit(buffer, account, 1_B));
  buffer.release(account, 151_B);
  EXPECT_FALSE(buffer.may_resume(account));
  buffer.release(account, 1_B);
  EXPECT_TRUE(buffer.may_resume(account));
}

TEST(SharedBuffer, SaturatedQueuesSettleAtTheDynamicThresholdsFormula) {
  for (const int queues : {1, 4, 31}) {
    PfcConfig pfc;
    pfc.alpha = 0.125;
    SharedBuffer buffer{16_MiB, pfc};
    std::vector<IngressAccount> accounts(queues);
    while (!std::ranges::all_of(accounts, &IngressAccount::pausing)) {
      for (IngressAccount& account : accounts) admit(buffer, account, 100_B);
    }
    EXPECT_NEAR(accounts[0].shared.real(), 0.125 * (16_MiB).real() / (1 + (queues * 0.125)), 200);
  }
}

TEST(QueuePair, AsksForAnAckEveryNPacketsAndAtTheEnd) {
  const TransportConfig transport{
      .mtu = 100_B, .header = 10_B, .framing = {}, .ack = {}, .ack_every = 2};
  Segmenter unsent;
  unsent.post({.size = 450_B, .ends_message = true});
  std::vector<std::int64_t> sizes;
  std::vector<bool> acks;
  while (unsent.has_data()) {
    const Segment segment = unsent.cut(transport);
    sizes.push_back(segment.size.count());
    acks.push_back(segment.label.wants_ack());
  }
  EXPECT_THAT(sizes, ElementsAre(110, 110, 110, 110, 60));
  EXPECT_THAT(acks, ElementsAre(false, true, false, true, true));
}

TEST(QueuePair, SequenceNumbersWrap) {
  const std::int64_t packets = Label::kSequenceMask + 3;
  LosslessSender sender{.header = {}, .unsent = Segmenter{Label::kSequenceMask - 1}};
  sender.unsent.post({.size = 4_B, .ends_message = true});
  const TransportConfig transport{.mtu = 1_B, .header = 10_B, .framing = {}, .ack = {}};
  Label last{};
  while (sender.unsent.has_data()) last = sender.unsent.cut(transport).label;
  EXPECT_EQ(last.sequence(), 1);
  EXPECT_EQ(sender.finish(), kNotReached);
  sender.on_ack(1_us, Label{PacketKind::ack, packets});
  EXPECT_EQ(sender.finish(), 1_us);
}

TEST(Label, KeepsItsFieldsApart) {
  Label label{PacketKind::credit, Label::kSequenceMask, false, true};
  for (std::size_t hop = 0; hop < kMaxSwitchHops; ++hop) label = label.after_switch();
  EXPECT_EQ(std::tuple(label.kind(), label.sequence(), label.wants_ack(), label.ends_message(),
                       label.switch_hops()),
            std::tuple(PacketKind::credit, Label::kSequenceMask, false, true, kMaxSwitchHops));
}

TEST(SeriesRecorder, DoublesItsBinsToStayWithinTheBudget) {
  SeriesRecorder recorder{1, 4, 1_us};
  // One byte a microsecond, with a queue that peaks in the second.
  while (recorder.bin_end() <= 16_us) {
    PortCounters reading;
    reading.tx_bytes = Bytes{recorder.bin_end().count() / (1_us).count()};
    reading.peak_queue = recorder.bin_end() == 2_us ? 9_B : 1_B;
    recorder.close_bin({&reading, 1});
  }
  EXPECT_EQ(recorder.peak_queue(0), 9_B);
  const Series series = recorder.take_series();
  EXPECT_EQ(series.bin_width, 4_us);
  EXPECT_THAT(series.tx_bytes, ElementsAre(4, 4, 4, 4));
  EXPECT_THAT(series.queue_bytes, ElementsAre(9, 1, 1, 1));
}

}  // namespace
}  // namespace fabricsim::sim
