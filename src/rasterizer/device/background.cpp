#include "rasterizer/device/background.hpp"

#include <cassert>

#include "rasterizer/device/device.hpp"
#include "util/float_mode.hpp"
#include "util/log.hpp"

namespace pumice::rast {
namespace {

void attempt(const std::function<void()>& work) noexcept {
  try {
    const FloatMode mode;
    work();
  } catch (const std::bad_alloc&) {
    return;
  } catch (const std::exception& error) {
    log(error.what());
  }
}

}  // namespace

Background::~Background() {
  const std::lock_guard lock(mutex_);
  assert(waiting_.empty());
  stopping_ = true;
  changed_.notify_all();
}

void Background::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return stopping_ || !waiting_.empty(); });
    if (stopping_) return;
    const Errand errand = std::move(waiting_.front());
    waiting_.pop_front();
    running_ = errand.owner;
    lock.unlock();
    attempt(errand.work);
    lock.lock();
    running_ = nullptr;
    changed_.notify_all();
  }
}

Errands::~Errands() {
  Background* const background = background_;
  if (background == nullptr) return;
  std::unique_lock lock(background->mutex_);
  std::erase_if(background->waiting_, [this](const Background::Errand& errand) { return errand.owner == this; });
  background->changed_.wait(lock, [&] { return background->running_ != this; });
}

void Errands::add(std::function<void()> work) const {
  if (device_.settings().debug(Debug::HotVariants)) return attempt(work);
  auto& background = device_.part<Background>();
  background_ = &background;
  const std::lock_guard lock(background.mutex_);
  if (!background.thread_) background.thread_.emplace("pumice-compile", [&background] { background.serve(); });
  background.waiting_.push_back({this, std::move(work)});
  background.changed_.notify_all();
}

}  // namespace pumice::rast
