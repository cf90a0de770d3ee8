use std::ptr::null_mut;

use cuda_api::curand::*;
use cuda_api::libraries::CURAND;
use cuda_api_tests::Case;

#[test]
#[ignore = "needs cuRAND's wheel, of 77 MB"]
fn the_host_generator_gives_the_known_values() {
    Case::new().real("curand", "13.5").run(|_| {
        let (mut generator, mut numbers) = (null_mut(), [0.0; 4]);
        // SAFETY: a host generator fills host memory, and no call asks for more than four numbers.
        let odd = unsafe {
            let kind = curandRngType_t::CURAND_RNG_PSEUDO_XORWOW;
            curandCreateGeneratorHost(&mut generator, kind).unwrap();
            curandSetPseudoRandomGeneratorSeed(generator, 1234).unwrap();
            curandGenerateUniform(generator, numbers.as_mut_ptr(), 4).unwrap();
            let odd = curandGenerateNormal(generator, numbers.as_mut_ptr(), 3, 0.0, 1.0);
            curandDestroyGenerator(generator).unwrap();
            odd
        };
        assert_eq!(format!("{numbers:.6?}"), "[0.145468, 0.820181, 0.550399, 0.294830]");
        assert_eq!(
            odd.unwrap_err().to_string(),
            "curandGenerateNormal failed: CURAND_STATUS_LENGTH_NOT_MULTIPLE (105)"
        );
        assert_eq!(CURAND.load().unwrap().version().cuda_release().to_string(), "13.5");
    });
}
