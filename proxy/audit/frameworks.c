#include "audit/frameworks.h"

#include "base/memory.h"
#include "policy/glob.h"

const struct framework FRAMEWORKS[] = {
    {"Sidekiq",
     "sidekiq",
     true,
     {"stat:processed*", "queues"},
     {"queues", "stat:processed", "schedule", "retry", "dead", "queue:default"}},
    {"Celery",
     "celery",
     true,
     {"_kombu.binding.*", "celery-task-meta-*"},
     {"_kombu.binding.celery", "celery", "unacked"}},
    {"RQ", "rq", true, {"rq:*"}, {"rq:queues"}},
    {"BullMQ", "bullmq", true, {"bull:*", "{bull}:*"}, {0}},
    {"Redisson", "redisson", true, {"redisson_*"}, {0}},
    {"Laravel", "laravel", true, {"*queues:*:notify", "*queues:default*", "*horizon:*"}, {0}},
    {"Spring Session", "spring-session", true, {"spring:session:*"}, {0}},
    {"Magento", "magento", true, {"zc:ti:*", "zc:tags"}, {"zc:tags"}},
    {"WordPress", "wordpress", false, {"wp:*:options:*", "wp:options:*", "wp:*posts:*"}, {0}},
    {"the Rails cache", "rails-cache", false, {"views/*", "cache:views/*"}, {0}},
    {"the Django cache", "django-cache", false, {":[0-9]:*"}, {0}},
    {"PHP sessions", "php-sessions", false, {"PHPREDIS_SESSION:*"}, {0}},
};

const size_t FRAMEWORK_COUNT = COUNT_OF(FRAMEWORKS);

const struct framework *framework_of(struct slice key)
{
    for (const struct framework *framework = FRAMEWORKS; framework < FRAMEWORKS + FRAMEWORK_COUNT;
         framework++)
        for (const char *const *sign = framework->signs; *sign; sign++)
            if (glob_match(slice_of(*sign), key))
                return framework;
    return NULL;
}
