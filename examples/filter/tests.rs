use image::{GrayImage, ImageEncoder, RgbaImage};

use super::*;

fn queues() -> [Queue; 2] {
    let device = Queue::auto().unwrap();
    assert!(!device.is_host(), "this test needs an OpenCL device");
    [Queue::host(), device]
}

#[test]
fn bands_and_tiles_give_what_plain_loops_do() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (width, height) in [(1, 1), (2, 19), (259, 7)] {
        let pixels = Vec::from_iter((0..width * height).map(|_| rng.u16(..)).map(|grey| [grey, grey, grey, u16::MAX]));
        let at =
            |x: i32, y: i32| f64::from(pixels[(y.clamp(0, height - 1) * width + x.clamp(0, width - 1)) as usize][0]);
        let around = |radius: i32, (x, y): (i32, i32), weight: &dyn Fn(i32, i32) -> f64| -> f64 {
            let offsets = (-radius..=radius).flat_map(|dy| (-radius..=radius).map(move |dx| (dx, dy)));
            offsets.map(|(dx, dy)| weight(dx, dy) * at(x + dx, y + dy)).sum()
        };
        let bell = |offset: i32| f64::from(-offset * offset).exp().sqrt() / 2.505_950_1;
        let sobel = |along: i32, across: i32| f64::from(along * (2 - across.abs())) / 4.0;
        let blur = |point| around(3, point, &|dx, dy| bell(dx) * bell(dy));
        let edges = |point| around(1, point, &sobel).hypot(around(1, point, &|dx, dy| sobel(dy, dx))).min(65535.0);
        let filters: [(_, &dyn Fn(_) -> f64); 2] = [(Filter::Blur { sigma: 1.0 }, &blur), (Filter::Edges, &edges)];
        for (queue, (filter, reference)) in queues().iter().flat_map(|queue| filters.map(|filter| (queue, filter))) {
            for (index, pixel) in (0..).zip(filter.apply(queue, &pixels, width as usize, 5).unwrap()) {
                let expected = reference((index % width, index / width));
                assert!(
                    (f64::from(pixel[1]) - expected).abs() < 1.0,
                    "{pixel:?} for {expected} at {index} on {queue:?}"
                );
            }
        }
    }
}

#[test]
fn files_keep_their_meaning_and_bad_ones_are_named() {
    let (folder, [_, queue]) = (tempfile::tempdir().unwrap(), queues());
    let filter = |input: &str, output: &str, filter| {
        let (input, output) = (folder.path().join(input), folder.path().join(output));
        let outcome = run(&queue, &Options { input, output: output.clone(), filter });
        outcome.map(|()| image::open(output).unwrap()).map_err(|error| format!("{error:#}"))
    };
    let blur = Filter::Blur { sigma: 1.0 };

    // Hidden green must not show in the red. The name says JPEG, as downloads often do.
    let sprite = RgbaImage::from_raw(2, 1, vec![255, 0, 0, 255, 0, 255, 0, 0]).unwrap();
    sprite.save_with_format(folder.path().join("sprite.jpg"), ImageFormat::Png).unwrap();
    assert_eq!(filter("sprite.jpg", "out.png", blur).unwrap().as_bytes(), [255, 0, 0, 178, 255, 0, 0, 77]);
    assert_eq!(filter("sprite.jpg", "out.JPG", blur).unwrap().color(), ColorType::Rgb8);

    // A photograph that was taken with the camera on its side.
    let mut encoder =
        image::codecs::jpeg::JpegEncoder::new(std::fs::File::create(folder.path().join("side.jpg")).unwrap());
    encoder.set_exif_metadata(b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0".to_vec()).unwrap();
    GrayImage::new(5, 3).write_with_encoder(encoder).unwrap();
    assert_eq!(filter("side.jpg", "out.png", Filter::Edges).unwrap(), GrayImage::new(3, 5).into());

    std::fs::write(folder.path().join("text.png"), "no picture").unwrap();
    assert!(filter("text.png", "out.png", blur).unwrap_err().contains("text.png: it is no PNG or JPEG"));
    assert!(filter("side.jpg", "out.bmp", blur).unwrap_err().contains("must end in .png or .jpg"));
    assert!(filter("side.jpg", "out.png", Filter::Blur { sigma: 33.0 }).unwrap_err().contains("at most 32"));
}
