#include "tests/support/thread_ranks.h"

#include <condition_variable>
#include <ctime>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "scenarios/run/on_ranks.h"

namespace fabricsim::testing {

namespace {

struct Mailbox {
  std::mutex mutex;
  std::condition_variable has_news;
  std::vector<std::deque<sim::Message>> by_sender;
};

double thread_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) / 1e9);
}

class ThreadRank final : public sim::Ranks {
 public:
  ThreadRank(std::vector<Mailbox>& boxes, std::size_t self) : boxes_{boxes}, self_{self} {}

  [[nodiscard]] std::size_t self() const override { return self_; }
  [[nodiscard]] std::size_t count() const override { return boxes_.size(); }

  void send(std::size_t to, sim::Message message) override {
    if (to != kLeader) {
      ++work_.messages;
      work_.bytes += static_cast<double>(message.size());
    }
    const std::scoped_lock lock{boxes_[to].mutex};
    boxes_[to].by_sender[self_].push_back(std::move(message));
    boxes_[to].has_news.notify_one();
  }

  sim::Message receive(std::size_t from) override {
    Mailbox& box = boxes_[self_];
    std::unique_lock lock{box.mutex};
    box.has_news.wait(lock, [&] { return !box.by_sender[from].empty(); });
    sim::Message message = std::move(box.by_sender[from].front());
    box.by_sender[from].pop_front();
    return message;
  }

  [[nodiscard]] RankWork work() const {
    return {thread_seconds() - begun_, work_.messages, work_.bytes};
  }

 private:
  std::vector<Mailbox>& boxes_;
  std::size_t self_;
  double begun_ = thread_seconds();
  RankWork work_;
};

}  // namespace

// An exception on any rank ends the process, as it does under MPI.
scenarios::Outcome execute_on_ranks(const scenarios::Plan& plan, std::size_t count,
                                    sim::Execution execution, std::vector<RankWork>* work) {
  std::vector<Mailbox> boxes(count);
  for (Mailbox& box : boxes) box.by_sender.resize(count);
  std::vector<RankWork> all(count);
  scenarios::Outcome outcome;
  const auto take_part = [&](std::size_t self) {
    ThreadRank rank{boxes, self};
    if (rank.leads()) {
      outcome = execute(plan, {.execution = execution, .ranks = &rank});
      scenarios::dismiss_followers(rank);
    } else {
      scenarios::follow_leader(rank, [&] { return std::pair{plan, execution}; });
    }
    all[self] = rank.work();
  };
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (std::size_t self = 0; self < count; ++self) threads.emplace_back(take_part, self);
  for (std::thread& thread : threads) thread.join();
  if (work != nullptr) *work = std::move(all);
  return outcome;
}

}  // namespace fabricsim::testing
