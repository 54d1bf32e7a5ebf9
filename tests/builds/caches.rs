use crate::{GREETING, project};
use gantry_test_support::{Platform, Run, Scratch, gantry_path, tool};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

/// A server that a test has started, on a loopback port that was free.
struct Server(Child);

impl Server {
    fn start(command: impl FnOnce(&str) -> Command) -> (Server, String) {
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap();
        let port = address.port().to_string();
        let mut server = Server(command(&port).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        while TcpStream::connect(address).is_err() {
            assert!(server.0.try_wait().unwrap().is_none(), "the server ended");
            thread::sleep(Duration::from_millis(20));
        }
        (server, port)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

/// Compiles through a cache: twice with a plugin, then with a changed one. `hits` counts the cache's hits so far.
fn hits_until_the_plugin_changes(scratch: &Scratch, cache: impl Fn() -> Command, hits: impl Fn() -> u64) {
    scratch.gantry().args(["plugin", "new", "--lang", "c", "mine"]).succeeds();
    scratch.write("mine/mine.c", format!("#include \"part.h\"\n{}", scratch.read_text("mine/mine.c")));
    scratch.write("mine/part.h", "int version = 1;\n");
    let compile = || {
        let arguments = ["-O2", "-fplugin=mine/mine.c", "-c", "greet.c", "-o", "greet.o"];
        scratch.inside(cache()).arg(gantry_path()).args(arguments).succeeds();
        fs::remove_file(scratch.path("greet.o")).unwrap();
        hits()
    };
    assert_eq!([compile(), compile()], [0, 1]);
    scratch.write("mine/part.h", "int version = 2;\n");
    assert_eq!([compile(), compile()], [1, 2]);
    scratch.write("mine/mine.c", scratch.read_text("mine/mine.c") + "int more;\n");
    assert_eq!(compile(), 2);
}

#[test]
fn ccache_hits_until_a_plugin_changes() {
    let scratch = project();
    let ccache = || {
        let mut command = tool("ccache", "ccache");
        // Otherwise files this new would keep it out of its direct mode, which never runs the preprocessor.
        command
            .env("CCACHE_DIR", scratch.path("cache"))
            .env("CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime");
        command
    };
    hits_until_the_plugin_changes(&scratch, ccache, || {
        let counters = ccache().arg("--print-stats").succeeds();
        counters.lines().find_map(|line| line.strip_prefix("direct_cache_hit\t")).unwrap().parse().unwrap()
    });
}

#[test]
fn sccache_hits_until_a_plugin_changes() {
    let scratch = project();
    let sccache = |port: &str| {
        let mut command = tool("sccache", "sccache");
        command.env("SCCACHE_DIR", scratch.path("cache")).env("SCCACHE_CONF", scratch.path("no-settings"));
        command.env("SCCACHE_SERVER_PORT", port);
        command
    };
    let (_server, port) = Server::start(|port| {
        let mut server = sccache(port);
        server.env("SCCACHE_START_SERVER", "1").env("SCCACHE_NO_DAEMON", "1");
        server
    });
    hits_until_the_plugin_changes(
        &scratch,
        || sccache(&port),
        || {
            let counters = sccache(&port).args(["--show-stats", "--stats-format=json"]).succeeds();
            let counters: serde_json::Value = serde_json::from_str(&counters).unwrap();
            counters["stats"]["cache_hits"]["counts"]["C/C++"].as_u64().unwrap_or(0)
        },
    );
}

#[test]
fn distcc_compiles_on_a_server() {
    let scratch = project();
    // Started by root, the server becomes another user, who must be able to run Gantry and keep its cache.
    let shared = Scratch::new();
    Command::new("cp").arg(gantry_path()).arg(shared.path("gantry")).succeeds();
    Command::new("chmod").arg("a+rwxt").arg(shared.root()).succeeds();
    let allowed = shared.write("allowed", format!("{}\n", shared.path("gantry").display()));
    let (_server, port) = Server::start(|port| {
        let mut server = tool("distccd", "distcc");
        server.args(["--daemon", "--no-detach", "--no-fork", "--log-stderr", "--port", port]);
        server.args(["--listen", "127.0.0.1", "--allow", "127.0.0.1"]).env("DISTCC_CMDLIST", allowed);
        server.env("GANTRY_CACHE_DIR", shared.path("cache"));
        server
    });
    for platform in Platform::ALL {
        for source in ["greet.c", "check.c"] {
            let mut distcc = scratch.inside(tool("distcc", "distcc"));
            distcc
                .env("DISTCC_HOSTS", format!("127.0.0.1:{port}"))
                .env("DISTCC_FALLBACK", "0")
                .env("DISTCC_DIR", scratch.root());
            distcc.arg(shared.path("gantry")).arg(format!("--target={}", platform.triple()));
            distcc.args(["-O2", "-Wall", "-Werror", "-c", source]).succeeds();
        }
        scratch.inside(platform.gantry()).args(["greet.o", "check.o", "-o", "a.exe"]).succeeds();
        assert_eq!(platform.program(scratch.path("a.exe")).succeeds(), GREETING);
    }
    assert!(shared.path("cache/plugins").exists(), "the server compiled nothing");
}

#[test]
fn builds_in_two_folders_are_the_same_bytes() {
    for platform in Platform::ALL {
        let [first, second] = [project(), project()].map(|scratch| {
            let stamp = scratch.write("stamp.c", "const char stamp[] = __FILE__ \" \" __DATE__ \" \" __TIME__;\n");
            let mut build = scratch.inside(platform.gantry());
            build.env("SOURCE_DATE_EPOCH", "86400").arg(format!("-ffile-prefix-map={}=/src", scratch.root().display()));
            build.args(["-g", "-O2", "check.c", "greet.c", "-o", "a.exe"]).arg(stamp).arg("-Wl,-u,stamp").succeeds();
            scratch.read("a.exe")
        });
        assert!(first == second, "{platform:?}");
        assert!(String::from_utf8_lossy(&first).contains("/src/stamp.c Jan  2 1970 00:00:00"));
    }
}
