#include "ui/document/jobs.h"

#include <algorithm>

#include <QCoreApplication>
#include <QThreadPool>

namespace hloscope {
namespace {

// More than a small machine has cores, so that a long check never holds up a click.
constexpr int kMinThreads = 12;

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
  pool->start([this, cancellation, job = std::move(job), application = qApp] {
    if (cancellation.cancelled()) return;
    QMetaObject::invokeMethod(application, [this, cancellation, finish = job(cancellation)] {
      if (cancellation.cancelled()) return;  // Also if the slot is gone.
      current_.reset();
      finish();
      emit runningChanged();
    });
  });
  emit runningChanged();
}

}  // namespace hloscope
