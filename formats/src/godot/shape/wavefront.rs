//! .obj and .mtl files, as Godot imports them.

use glam::{Vec2, Vec3, Vec4};
use hashbrown::HashMap;

use super::Surface;

/// The faces from one `o` or `usemtl` line to the next.
pub struct Group {
    pub object: String,
    /// The name of a .mtl file, and of a material in it.
    pub material: [String; 2],
    pub surface: Surface,
}

#[derive(Default)]
struct Reader {
    scale: Vec3,
    offset: Vec3,
    positions: Vec<Vec3>,
    colors: Vec<[f32; 4]>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    /// The corners of the triangles of the present group: a position, and perhaps a UV and a normal.
    corners: Vec<[Option<usize>; 3]>,
    /// For each of those triangles, whether it is shaded smoothly.
    smooth: Vec<bool>,
}

/// Each line as its number, its first word and the rest.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str, &str)> {
    (1..).zip(text.trim_start_matches('\u{feff}').lines()).map(|(number, line)| {
        let (word, rest) = line.trim().split_once([' ', '\t']).unwrap_or((line.trim(), ""));
        (number, word, rest.trim_start())
    })
}

fn numbers(text: &str) -> smallvec::SmallVec<[f32; 8]> {
    text.split_ascii_whitespace().map_while(|word| word.parse().ok()).collect()
}

/// Positions are multiplied by `scale`, and then `offset` is added. The error names a line.
pub fn groups(bytes: &[u8], [scale, offset]: [Vec3; 2]) -> Result<Vec<Group>, String> {
    let text = String::from_utf8_lossy(bytes).replace("\\\r\n", " ").replace("\\\n", " ");
    let mut reader = Reader { scale, offset, ..Reader::default() };
    let (mut groups, mut is_smooth) = (Vec::new(), true);
    let (mut object, mut library, mut material) = ("Mesh", "", "");
    for (number, word, rest) in lines(&text).chain([(0, "o", "")]) {
        if matches!(word, "o" | "usemtl") && !reader.corners.is_empty() {
            let material = [library, material].map(Into::into);
            groups.push(Group { object: object.into(), material, surface: reader.take_surface() });
        }
        match word {
            "o" => object = rest,
            "usemtl" => material = rest,
            "mtllib" => library = rest,
            "s" => is_smooth = rest != "off",
            _ => reader
                .read(word, rest, is_smooth)
                .ok_or_else(|| format!("line {number}: a number is missing or out of range"))?,
        }
    }
    Ok(groups)
}

impl Reader {
    fn read(&mut self, word: &str, rest: &str, is_smooth: bool) -> Option<()> {
        match word {
            "v" => {
                let all = numbers(rest);
                self.positions.push(Vec3::from_slice(all.get(..3)?) * self.scale + self.offset);
                if let Some(color) = all.get(3..6) {
                    self.colors.resize(self.positions.len() - 1, [1.0; 4]);
                    self.colors.push(Vec3::from_slice(color).extend(1.0).into());
                }
            }
            "vt" => {
                let uv = Vec2::from_slice(numbers(rest).get(..2)?);
                self.uvs.push(uv.with_y(1.0 - uv.y));
            }
            "vn" => self.normals.push(Vec3::from_slice(numbers(rest).get(..3)?)),
            "f" => {
                let corners = rest.split_ascii_whitespace().map(|corner| self.corner(corner));
                let corners = corners.collect::<Option<smallvec::SmallVec<[_; 4]>>>()?;
                for pair in corners.get(1..)?.windows(2) {
                    self.corners.extend([corners[0], pair[0], pair[1]]);
                    self.smooth.push(is_smooth);
                }
            }
            _ => {}
        }
        Some(())
    }

    fn corner(&self, text: &str) -> Option<[Option<usize>; 3]> {
        let counts = [self.positions.len(), self.uvs.len(), self.normals.len()];
        let mut corner = [None; 3];
        for ((own, word), count) in corner.iter_mut().zip(text.split('/')).zip(counts) {
            if !word.is_empty() {
                let index = match word.parse::<isize>().ok()? {
                    back @ ..0 => count.checked_add_signed(back)?,
                    index => (index as usize).checked_sub(1)?,
                };
                *own = Some((index < count).then_some(index)?);
            }
        }
        corner[0].map(|_| corner)
    }

    fn take_surface(&mut self) -> Surface {
        let (corners, smooth) =
            (std::mem::take(&mut self.corners), std::mem::take(&mut self.smooth));
        let mut surface = Surface::new(Vec::new(), Vec::new());
        let (mut known, mut shading) = (HashMap::new(), HashMap::<_, Vec3>::new());
        let has_uvs = corners.iter().any(|corner| corner[1].is_some());
        let mut keys = Vec::new();
        for (face, corners) in corners.as_chunks::<3>().0.iter().enumerate() {
            let [a, b, c] = corners.map(|corner| self.positions[corner[0].unwrap_or(0)]);
            for &[position, uv, normal] in corners {
                let position = position.unwrap_or(0);
                // Corners with one key, and no normal in the file, share the mean of their faces'.
                let key = (position, (normal.is_none() && !smooth[face]).then_some(face));
                if normal.is_none() {
                    *shading.entry(key).or_default() += (b - a).cross(c - a).normalize_or_zero();
                }
                surface.indices.push(*known.entry((key, uv, normal)).or_insert_with(|| {
                    keys.push((key, normal));
                    surface.positions.push(self.positions[position]);
                    surface.uvs[0]
                        .extend(has_uvs.then(|| uv.map_or(Vec2::ZERO, |at| self.uvs[at])));
                    let color = self.colors.get(position).unwrap_or(&[1.0; 4]);
                    surface.colors.extend((!self.colors.is_empty()).then_some(color));
                    keys.len() as u32 - 1
                }));
            }
        }
        let normals =
            keys.iter().map(|(key, at)| at.map_or_else(|| shading[key], |at| self.normals[at]));
        surface.normals = normals.map(|normal| normal.normalize_or(Vec3::Y)).collect();
        surface
    }
}

/// The sRGB colour of a material in a .mtl file, and the path of its texture.
pub fn material(library: &[u8], name: &str) -> Option<(Vec4, Option<String>)> {
    let text = String::from_utf8_lossy(library);
    let mut own = lines(&text).skip_while(|(_, word, rest)| (*word, *rest) != ("newmtl", name));
    own.next()?;
    let (mut color, mut texture) = (Vec4::ONE, None);
    for (_, word, rest) in own.take_while(|(_, word, _)| *word != "newmtl") {
        match (word, &numbers(rest)[..]) {
            ("Kd", &[red, green, blue, ..]) => color = Vec4::new(red, green, blue, color.w),
            ("d", &[alpha, ..]) => color.w = alpha,
            ("Tr", &[clearness, ..]) => color.w = 1.0 - clearness,
            ("map_Kd", _) => texture = Some(rest.into()),
            _ => {}
        }
    }
    Some((color, texture))
}
