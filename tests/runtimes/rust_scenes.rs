// Leaks for others_test.py. With `--cfg own`, it allocates with Debian's jemalloc, prefixed.

use std::collections::{BTreeMap, HashMap};

#[cfg(own)]
mod own {
    use std::alloc::{GlobalAlloc, Layout};

    extern "C" {
        fn _rjem_aligned_alloc(alignment: usize, size: usize) -> *mut u8;
        fn _rjem_free(block: *mut u8);
    }

    struct Jemalloc;

    unsafe impl GlobalAlloc for Jemalloc {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            _rjem_aligned_alloc(layout.align(), layout.size())
        }
        unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
            _rjem_free(block)
        }
    }

    #[global_allocator]
    static ALLOCATOR: Jemalloc = Jemalloc;
}

#[derive(Default)]
struct Cache<T> {
    texts: HashMap<T, String>,
    rows: BTreeMap<T, Vec<u8>>,
}

impl<T: Ord + Copy + std::hash::Hash + std::fmt::Display> Cache<T> {
    #[inline(never)]
    fn remember(&mut self, key: T, row: &[u8]) {
        self.texts.insert(key, format!("{key:>200}") + &"ab".repeat(100));
        self.rows.insert(key, row.to_vec());
    }
}

fn main() {
    let cache: &mut Cache<u64> = Box::leak(Box::default());
    for tick in 0..220 {
        for i in 0..300 {
            cache.remember(tick * 300 + i, &[1; 500]);
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}
