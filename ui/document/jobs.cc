#include "ui/document/jobs.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include <QCoreApplication>
#include <QThreadPool>

namespace hloscope {
namespace {

// More than a small machine has cores, so that a long check never holds up a click.
constexpr int kMinThreads = 12;
constexpr int kBackgroundNiceness = 10;

// A thread cannot take its priority back, so the job gets one of its own.
std::function<void()> RunInBackground(const std::function<std::function<void()>()>& job) {
  return std::async(std::launch::async,
                    [&] {
                      setpriority(PRIO_PROCESS, gettid(), kBackgroundNiceness);
                      return job();
                    })
      .get();
}

}  // namespace

JobSlot::~JobSlot() {
  if (current_) current_->Cancel();
}

void JobSlot::Cancel() {
  if (!current_) return;
  std::exchange(current_, std::nullopt)->Cancel();
  emit runningChanged();
}

void JobSlot::Launch(std::function<std::function<void()>(const Cancellation&)> job) {
  if (current_) current_->Cancel();
  const Cancellation cancellation = current_.emplace();

  // The application waits for this pool before it goes, so a job can always post to it.
  QThreadPool* pool = QThreadPool::globalInstance();
  pool->setMaxThreadCount(std::max(pool->maxThreadCount(), kMinThreads));
  pool->start([this, cancellation, job = std::bind_front(std::move(job), cancellation),
               urgency = urgency_, application = qApp] {
    if (cancellation.cancelled()) return;
    auto finish = urgency == Urgency::kBackground ? RunInBackground(job) : job();
    QMetaObject::invokeMethod(application, [this, cancellation, finish = std::move(finish)] {
      if (cancellation.cancelled()) return;  // Also if the slot is gone.
      current_.reset();
      finish();
      emit runningChanged();
    });
  });
  emit runningChanged();
}

}  // namespace hloscope
