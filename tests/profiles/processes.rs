use super::*;

#[test]
fn exit_and_longjmp_leave_the_counts_right() {
    for (platform, level) in [(Platform::Linux, "-O0"), (Platform::Linux, "-O2"), (Platform::Windows, "-O2")] {
        let scratch = with_source("leaving.c");
        build(&scratch, platform, &["--coverage", level]);
        run(&scratch, platform, &[]);
        assert_stated_counts(&scratch, "a.gcda", 1);
    }
}

#[test]
fn threads_fork_and_exec_lose_and_repeat_nothing() {
    for (platform, option) in [(Platform::Linux, "-pthread"), (Platform::Musl, "-fprofile-update=atomic")] {
        let scratch = with_source("forking.c");
        build(&scratch, platform, &["--coverage", "-fprofile-values", "-O2", option]);
        run(&scratch, platform, &[]);
        assert_stated_counts(&scratch, "a.gcda", 1);
    }
}

#[test]
fn runs_at_the_same_time_add_up() {
    for (platform, runs) in [(Platform::Linux, 24), (Platform::Windows, 4)] {
        let scratch = with_source("leaving.c");
        build(&scratch, platform, &["--coverage"]);
        std::thread::scope(|threads| (0..runs).for_each(|_| _ = threads.spawn(|| run(&scratch, platform, &[]))));
        assert_stated_counts(&scratch, "a.gcda", runs);
        assert!(gcov(&scratch, &["a.gcda"]).contains(&format!("Runs:{runs}\n")));
    }
}

#[test]
fn a_long_file_of_counts_adds_up() {
    let scratch = Scratch::new();
    let steps = "if (argument) sink++; else call(); // runs 1\n".repeat(400);
    let start = "static volatile int sink; static void nothing(void) {} void (*call)(void) = nothing;";
    scratch.write("a.c", format!("{start}\nvoid work(int argument) {{\n{steps}}}\nint main(void) {{ work(0); }}"));
    build(&scratch, Platform::Linux, &["--coverage", "-fprofile-values"]);
    (0..3).for_each(|_| _ = run(&scratch, Platform::Linux, &[]));
    assert_stated_counts(&scratch, "a.gcda", 3);
}

const LIBRARY: &str = "
    static volatile int sink;
    void work(void) {
        sink++; // runs 5
    }";

#[test]
fn a_library_writes_its_counts_each_time_that_it_is_unloaded() {
    let program = r#"
        #ifdef _WIN32
        #include <windows.h>
        #define dlopen(name, how) LoadLibraryA(name)
        #define dlsym GetProcAddress
        #define dlclose FreeLibrary
        #else
        #include <dlfcn.h>
        #include <unistd.h>
        #endif
        int main(void) {
            for (int i = 0; i < 5; i++) {
                void *library = dlopen("./a.dll", RTLD_NOW);
                ((void (*)(void))dlsym(library, "work"))();
                if (i < 4)
                    dlclose(library);
        #ifndef _WIN32
                if (i == 0 && fork() == 0)
                    _exit(0);
        #endif
            }
        }"#;
    for platform in Platform::ALL {
        let scratch = Scratch::new();
        scratch.write("a.c", LIBRARY);
        scratch.write("main.c", program);
        scratch.inside(platform.gantry()).args(["--coverage", "-fPIC", "-shared", "a.c", "-o", "a.dll"]).succeeds();
        scratch.inside(platform.gantry()).args(["--coverage", "main.c", "-o", "a.exe"]).succeeds();
        run(&scratch, platform, &[]);
        assert_stated_counts(&scratch, "a.gcda", 1);
    }
}

#[test]
fn dumping_and_resetting_reach_the_libraries() {
    let scratch = Scratch::new();
    scratch.write("a.c", LIBRARY);
    scratch.write(
        "main.c",
        "void __gcov_dump(void), __gcov_reset(void), work(void), _Exit(int);
        static void repeat(int times) { while (times--) work(); }
        int main(int count, char **arguments) {
            repeat(100);
            __gcov_reset();
            repeat(2);
            __gcov_dump();
            __gcov_reset();
            repeat(3);
            __gcov_dump();
            repeat(100);
            if (count > 1)
                _Exit(0);
        }",
    );
    scratch.gantry().args(["--coverage", "-fPIC", "-shared", "a.c", "-o", "a.so"]).succeeds();
    scratch.gantry().args(["--coverage", "main.c", "./a.so", "-o", "a.exe"]).succeeds();
    run(&scratch, Platform::Linux, &[]);
    run(&scratch, Platform::Linux, &["abruptly"]);
    assert_stated_counts(&scratch, "a.gcda", 2);
}

#[test]
fn a_call_in_tail_position_stays_a_jump() {
    let scratch = Scratch::new();
    scratch.write(
        "a.c",
        "__attribute__((noinline)) int odd(long n);
        __attribute__((noinline)) int even(long n) { return n == 0 ? 1 : odd(n - 1); }
        int odd(long n) { if (n == 0) return 0; return even(n - 1); }
        int main(void) { return even(10000001); }",
    );
    build(&scratch, Platform::Linux, &["-O2", "-fprofile-generate"]);
    run(&scratch, Platform::Linux, &[]);
}

#[test]
fn a_program_may_have_its_own_functions_for_files() {
    let names = ["open", "close", "flock", "lseek", "pread", "pwrite", "write", "mkdir", "ftruncate"];
    let mocks = names.map(|name| format!("int {name}(void) {{ __builtin_trap(); }}\n")).concat();
    for platform in [Platform::Linux, Platform::Musl].into_iter().chain(Platform::PORTS) {
        let scratch = Scratch::new();
        scratch.write("a.c", format!("{mocks}int main(void) {{\nreturn 0; // runs 1\n}}"));
        build(&scratch, platform, &["--coverage", "-std=c17"]);
        (0..2).for_each(|_| _ = run(&scratch, platform, &[]));
        assert_stated_counts(&scratch, "a.gcda", 2);
    }
}
