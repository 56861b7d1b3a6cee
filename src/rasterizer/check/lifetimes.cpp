#include "rasterizer/check/lifetimes.hpp"

#include "compiler/ir/access.hpp"

namespace pumice::rast {

Lifetimes::Lifetimes(Device& /*device*/) { ended_.reserve(kMaxTickets + size_t{2} * ir::kOverread); }

const uint8_t* Lifetimes::ended() const { return ended_.data() + ir::kOverread; }

uint32_t Lifetimes::ticketOf(const void* object) {
  if (const auto found = tickets_.find(object); found != tickets_.end()) return found->second;
  if (next_ == kMaxTickets) return kUntracked;
  live_[next_];
  return tickets_[object] = next_++;
}

uint32_t Lifetimes::track(const void* object, const void* part) {
  const std::lock_guard lock(mutex_);
  const uint32_t ticket = ticketOf(object);
  const uint32_t ofPart = part != nullptr ? ticketOf(part) : kUntracked;
  if (live_.contains(ticket) && live_.contains(ofPart)) {
    live_[ticket].parts.push_back(ofPart);
    live_[ofPart].users.insert(ticket);
  }
  return ticket;
}

/// The addresses of an untracked object never end.
void Lifetimes::addAddresses(const void* object, std::span<const std::byte> range) {
  const std::lock_guard lock(mutex_);
  addresses_.add(range);
  if (const auto node = live_.find(ticketOf(object)); node != live_.end()) node->second.range = range;
}

void Lifetimes::end(const void* object) {
  const std::lock_guard lock(mutex_);
  if (const auto entry = tickets_.extract(object)) endTicket(entry.mapped());
}

void Lifetimes::endTicket(uint32_t ticket) {
  const auto entry = live_.extract(ticket);
  if (!entry) return;
  const Node& node = entry.mapped();
  ended_[ir::kOverread + ticket] = 1;
  if (node.range.data() != nullptr) {
    addresses_.remove(node.range);
    ++generation_;
  }
  for (const uint32_t part : node.parts) {
    if (const auto found = live_.find(part); found != live_.end()) found->second.users.erase(ticket);
  }
  for (const uint32_t user : node.users) endTicket(user);
}

}  // namespace pumice::rast
