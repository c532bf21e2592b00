//! Makes host memory a wgpu buffer, through Vulkan's `VK_EXT_external_memory_host`.

#![expect(unsafe_code, reason = "wgpu has no safe way to import host memory")]

use std::sync::Arc;

use ash::ext::external_memory_host;
use ash::vk;
use wgpu::hal::api::Vulkan;

use super::driver::Driver;
use super::host_pages::HostPages;

const HANDLE: vk::ExternalMemoryHandleTypeFlags =
    vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;

/// Opens `adapter` with the extension, if it is a Vulkan adapter that has it.
///
/// The descriptor's features and limits must be ones that the adapter supports.
pub(super) fn open(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor,
) -> Option<(wgpu::Device, wgpu::Queue)> {
    // SAFETY: the handle is only used to open a device, and is not destroyed.
    let hal = unsafe { adapter.as_hal::<Vulkan>() }?;
    let is_supported = adapter.features().contains(descriptor.required_features)
        && descriptor.required_limits.check_limits(&adapter.limits())
        && hal.physical_device_capabilities().supports_extension(external_memory_host::NAME);
    if !is_supported {
        return None;
    }
    let wgpu::DeviceDescriptor { required_features, required_limits, memory_hints, .. } =
        descriptor;
    // SAFETY: the callback only adds an extension, and all that is asked for is supported.
    let opened = unsafe {
        hal.open_with_callback(
            *required_features,
            required_limits,
            memory_hints,
            Some(Box::new(|arguments| arguments.extensions.push(external_memory_host::NAME))),
        )
    };
    // SAFETY: the device was opened from this adapter, with this descriptor's features.
    unsafe { adapter.create_device_from_hal(opened.ok()?, descriptor) }.ok()
}

/// Whether an import succeeds, as some drivers list the extension and refuse all the same.
pub(super) fn works(driver: &Driver) -> bool {
    let import = |pages| driver.guarded(|| buffer(&driver.raw, &pages, 0, HostPages::ALIGN));
    matches!(HostPages::zeroed(1).and_then(import), Ok(Some(_)))
}

/// A storage buffer over `len` bytes of `pages` from `offset` on, which keeps them alive.
pub(super) fn buffer(
    device: &wgpu::Device,
    pages: &Arc<HostPages>,
    offset: u64,
    len: u64,
) -> Option<wgpu::Buffer> {
    // SAFETY: the handle is only used to create objects, and is not destroyed.
    let hal = unsafe { device.as_hal::<Vulkan>() }?;
    let is_aligned = len > 0 && (offset | len).is_multiple_of(HostPages::ALIGN);
    let is_enabled = hal.enabled_device_extensions().contains(&external_memory_host::NAME);
    if !is_aligned || !is_enabled || offset + len > pages.len() {
        return None;
    }
    let raw = hal.raw_device();
    let usage = vk::BufferUsageFlags::STORAGE_BUFFER
        | vk::BufferUsageFlags::TRANSFER_SRC
        | vk::BufferUsageFlags::TRANSFER_DST;
    let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(HANDLE);
    let info = vk::BufferCreateInfo::default().size(len).usage(usage).push_next(&mut external);
    // SAFETY: the description is complete, and its extension is enabled.
    let buffer = unsafe { raw.create_buffer(&info, None) }.ok()?;
    let memory = vk::DeviceMemory::null();
    let mut import = Import { device: raw.clone(), buffer, memory, _pages: Arc::clone(pages) };

    let pointer = pages.start().wrapping_add(offset as usize).cast();
    let mut host =
        vk::ImportMemoryHostPointerInfoEXT::default().handle_type(HANDLE).host_pointer(pointer);
    let info = vk::MemoryAllocateInfo::default()
        .allocation_size(len)
        .memory_type_index(memory_type(&hal, buffer, pointer, len)?)
        .push_next(&mut host);
    // SAFETY: the range is aligned and inside `pages`, which `import` keeps until it frees this.
    import.memory = unsafe { raw.allocate_memory(&info, None) }.ok()?;
    // SAFETY: the memory is of a type and size that the buffer accepts, and neither is in use.
    unsafe { raw.bind_buffer_memory(buffer, import.memory, 0) }.ok()?;
    drop(hal);

    let usage =
        wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST;
    let label = Some("gigabind host");
    let descriptor = wgpu::BufferDescriptor { label, size: len, usage, mapped_at_creation: false };
    // SAFETY: the buffer is this device's, matches the descriptor and is initialised. wgpu calls
    // back once the device is done with it, and before it destroys the device.
    Some(unsafe {
        let release = Box::new(move || drop(import));
        let owned = wgpu::hal::vulkan::Buffer::from_raw_externally_owned(buffer, release);
        device.create_buffer_from_hal::<Vulkan>(owned, &descriptor)
    })
}

/// A memory type that suits both `buffer` and the host's `pointer`, and needs no cache flushes.
fn memory_type(
    hal: &wgpu::hal::vulkan::Device,
    buffer: vk::Buffer,
    pointer: *mut std::ffi::c_void,
    len: u64,
) -> Option<u32> {
    let (instance, raw) = (hal.shared_instance().raw_instance(), hal.raw_device());
    let extension = external_memory_host::Device::new(instance, raw);
    let query = extension.fp().get_memory_host_pointer_properties_ext;
    let mut host = vk::MemoryHostPointerPropertiesEXT::default();
    // SAFETY: these only read, the handles are live, and the pointer is aligned host memory.
    let (needs, memory) = unsafe {
        query(raw.handle(), HANDLE, pointer, &raw mut host).result().ok()?;
        let memory = instance.get_physical_device_memory_properties(hal.raw_physical_device());
        (raw.get_buffer_memory_requirements(buffer), memory)
    };
    let allowed = needs.memory_type_bits & host.memory_type_bits;
    best_memory_type(memory.memory_types_as_slice(), allowed).filter(|_| needs.size <= len)
}

/// The last of the `allowed` types that the host caches, or else the last that will do.
fn best_memory_type(types: &[vk::MemoryType], allowed: u32) -> Option<u32> {
    use vk::MemoryPropertyFlags as Flags;
    // Any other flag needs an extension, or is slow, as AMD's device-coherent memory is.
    let known =
        Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE | Flags::HOST_COHERENT | Flags::HOST_CACHED;
    let usable = (0..).zip(types.iter().map(|it| it.property_flags)).filter(|(index, flags)| {
        allowed >> index & 1 == 1 && flags.contains(Flags::HOST_COHERENT) && known.contains(*flags)
    });
    usable.max_by_key(|(_, flags)| flags.contains(Flags::HOST_CACHED)).map(|(index, _)| index)
}

/// The Vulkan objects over some pages. They go first, and the pages after.
struct Import {
    device: ash::Device,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    _pages: Arc<HostPages>,
}

impl Drop for Import {
    fn drop(&mut self) {
        // SAFETY: both are this device's and no longer in use, and freeing null does nothing.
        unsafe {
            self.device.destroy_buffer(self.buffer, None);
            self.device.free_memory(self.memory, None);
        }
    }
}

#[cfg(test)]
mod tests {
    use ash::vk::{MemoryPropertyFlags as Flags, MemoryType};

    use super::best_memory_type;

    #[test]
    fn host_memory_on_amd_is_cached_and_not_device_coherent() {
        let coherent = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
        let (cached, amd) = (coherent | Flags::HOST_CACHED, Flags::DEVICE_COHERENT_AMD);
        let types = [Flags::DEVICE_LOCAL, cached, coherent, coherent | amd, cached | amd]
            .map(|property_flags| MemoryType { property_flags, heap_index: 0 });
        let best = [0b11111, 0b11101, 0b11001].map(|allowed| best_memory_type(&types, allowed));
        assert_eq!(best, [Some(1), Some(2), None]);
    }
}
