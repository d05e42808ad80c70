<?php
// session.php PROXY_PORT: counts a visit in a session, and dies holding its lock.
ini_set('session.save_handler', 'redis');
ini_set('session.save_path', "tcp://127.0.0.1:$argv[1]");
ini_set('redis.session.locking_enabled', '1');
session_id('visitor');
session_start();
$_SESSION['visits'] = ($_SESSION['visits'] ?? 0) + 1;
session_write_close();
session_start();
fwrite(STDOUT, "visits: {$_SESSION['visits']}\n");
posix_kill(getmypid(), 9);
