// Prints the verdict on a file for a GPU: verdict FILE GPU. Build it with kernfit.c beside it:
//
//     cc -O2 -fPIC -c kernfit.c && rustc verdict.rs -C link-arg=kernfit.o
use std::ffi::{c_char, c_int, c_void, CStr, CString};
use std::ptr::{null, null_mut};

// packaging/abi.txt records the layouts of these structs, which never change.
#[repr(C)]
struct Error {
    status: c_int,
    message: [c_char; 1020],
}

#[repr(C, align(8))]
struct Gpu([u8; GPU_SIZE]);
const GPU_SIZE: usize = 128;

// Only the first field of a result is used here.
#[repr(C)]
struct Result {
    verdict: c_int,
}

extern "C" {
    fn kf_gpu_parse(text: *const c_char, gpu: *mut Gpu, error: *mut Error) -> c_int;
    fn kf_binary_open(path: *const c_char, binary: *mut *mut c_void, error: *mut Error) -> c_int;
    fn kf_binary_close(binary: *mut c_void);
    fn kf_check(
        binary: *mut c_void,
        gpu: *const Gpu,
        driver: *const c_void,
        options: *const c_void,
        result: *mut *mut Result,
        error: *mut Error,
    ) -> c_int;
    fn kf_result_free(result: *mut Result);
    fn kf_verdict_name(verdict: c_int) -> *const c_char;
}

fn verdict(path: &CStr, gpu_name: &CStr) -> std::result::Result<String, String> {
    let mut error = Error { status: 0, message: [0; 1020] };
    let mut gpu = Gpu([0; GPU_SIZE]);
    let (mut binary, mut result) = (null_mut(), null_mut());
    unsafe {
        let failed = kf_gpu_parse(gpu_name.as_ptr(), &mut gpu, &mut error) != 0
            || kf_binary_open(path.as_ptr(), &mut binary, &mut error) != 0
            || kf_check(binary, &gpu, null(), null(), &mut result, &mut error) != 0;
        let text = if failed { error.message.as_ptr() } else { kf_verdict_name((*result).verdict) };
        let text = CStr::from_ptr(text).to_string_lossy().into_owned();
        kf_result_free(result);
        kf_binary_close(binary);
        if failed { Err(text) } else { Ok(text) }
    }
}

fn main() -> std::result::Result<(), String> {
    let words: Vec<CString> = std::env::args().skip(1).filter_map(|word| CString::new(word).ok()).collect();
    match words.as_slice() {
        [path, gpu] => verdict(path, gpu).map(|name| println!("{name}")),
        _ => Err("name a file and a GPU".into()),
    }
}
