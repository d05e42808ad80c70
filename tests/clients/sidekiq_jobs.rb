# Run by itself, it enqueues jobs. Loaded by Sidekiq, it defines them. REDIS_URL names the proxy.
require "sidekiq"
require "sidekiq/api"

class Remember
  include Sidekiq::Worker

  def perform(number)
    Sidekiq.redis { |connection| connection.rpush("leak", number) }
  end
end

if $PROGRAM_NAME == __FILE__
  5.times { |number| Remember.perform_async(number) }
  Remember.perform_in(86_400, 9)
end
