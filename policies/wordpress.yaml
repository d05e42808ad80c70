# WordPress object cache: entries have no expiry by default, and query results embed a last_changed stamp, so every
# edit strands the old ones. WordPress rebuilds any entry that is gone.
#
# Adjust: keys are <salt><blog>:<group>:<key>. These patterns assume WP_REDIS_PREFIX 'wp:'; use your own prefix. Exempt
# the groups of plugins that keep state only in the cache.
rules:
  - name: wordpress-queries
    match: ['wp:*:*-queries:*', 'wp:*:wp_query*', 'wp:*:get_terms*', 'wp:*:get_comments*']
    ttl: 1d
    jitter: 10%
  - name: wordpress
    match: 'wp:*'
    ttl: 7d
    jitter: 10%
